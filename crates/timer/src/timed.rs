use std::sync::{Arc, Mutex, PoisonError};

use crate::query_set::Claim;
use crate::{Error, Pending, QuerySet, Referee, Span, Stamps};

/// Passes of one pipeline that may be in flight at once. Metal allows 32 query sets in all.
const OWN_SETS: usize = 4;

type Callback = Arc<dyn Fn(Result<Span, Error>) + Send + Sync>;

/// A compute or render pipeline whose passes are timed.
pub struct Timed<P> {
    device: wgpu::Device,
    pipeline: P,
    callback: Option<Callback>,
    given: Option<Stamps>,
    own: Vec<Stamps>,
    referee: Arc<Mutex<Referee>>,
}

impl<P> Timed<P> {
    pub fn new(device: &wgpu::Device, pipeline: P) -> Self {
        Self {
            device: device.clone(),
            pipeline,
            callback: None,
            given: None,
            own: Vec::new(),
            referee: Arc::default(),
        }
    }

    /// Calls `callback`, on another thread, after each later pass. It replaces any earlier one.
    #[must_use]
    pub fn with_callback(
        self,
        callback: impl Fn(Result<Span, Error>) + Send + Sync + 'static,
    ) -> Self {
        Self { callback: Some(Arc::new(callback)), ..self }
    }

    /// Writes each later pass's timestamps to the caller's query set, instead of to one made here.
    #[must_use]
    pub fn with_stamps(self, stamps: Stamps) -> Self {
        Self { given: Some(stamps), ..self }
    }

    pub fn pipeline(&self) -> &P {
        &self.pipeline
    }

    fn claim(&mut self) -> Result<(Stamps, Claim), Error> {
        let claimed = |stamps: &Stamps| Ok((stamps.clone(), stamps.set.claim()?));
        if let Some(stamps) = &self.given {
            return claimed(stamps);
        }
        if self.own.len() < OWN_SETS && !self.own.iter().any(|stamps| stamps.set.available()) {
            self.own.push(QuerySet::new(&self.device, 2)?.stamps(Some(0), Some(1))?);
        }
        self.own.iter().find_map(|stamps| claimed(stamps).ok()).ok_or(Error::Busy)
    }

    /// Nothing is encoded or submitted if this fails.
    fn submit(
        &mut self,
        encode: impl FnOnce(&P, &mut wgpu::CommandEncoder, &Stamps),
    ) -> Result<Pending<Span>, Error> {
        let (stamps, claim) = self.claim()?;
        let (start, end) = stamps.start.zip(stamps.end).ok_or(Error::HalfOpen)?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encode(&self.pipeline, &mut encoder, &stamps);
        let submission = self.device.queue().submit([encoder.finish()]);
        let callback = self.callback.clone();
        let referee = self.referee.clone();
        let measure = move || {
            claim.wait(&submission)?;
            claim.resolve(stamps.set.count());
            let times = claim.read()?;
            let mut referee = referee.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(referee.judge(times[start as usize], times[end as usize], None)?)
        };
        Ok(Pending::spawn(move || {
            let span = measure();
            callback.iter().for_each(|callback| callback(span.clone()));
            span
        }))
    }
}

impl Timed<wgpu::ComputePipeline> {
    /// Submits one pass, in which `record` binds and dispatches, and returns at once.
    /// The callback and the returned future get the same result.
    ///
    /// While the query set is busy this is [`Error::Busy`], and nothing is submitted.
    pub fn dispatch(
        &mut self,
        record: impl FnOnce(&mut wgpu::ComputePass<'_>),
    ) -> Result<Pending<Span>, Error> {
        self.submit(|pipeline, encoder, stamps| {
            record(&mut compute_pass(pipeline, encoder, Some(stamps)))
        })
    }

    /// Begins a pass in the caller's encoder that writes to the attached query set, if there is
    /// one. The caller submits, resolves and reads; the callback is not called.
    pub fn begin_pass<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::ComputePass<'a> {
        compute_pass(&self.pipeline, encoder, self.given.as_ref())
    }
}

impl Timed<wgpu::RenderPipeline> {
    /// Like [`Timed::dispatch`], for a render pass.
    pub fn draw(
        &mut self,
        descriptor: &wgpu::RenderPassDescriptor<'_>,
        record: impl FnOnce(&mut wgpu::RenderPass<'_>),
    ) -> Result<Pending<Span>, Error> {
        self.submit(|pipeline, encoder, stamps| {
            record(&mut render_pass(pipeline, encoder, descriptor, Some(stamps)))
        })
    }

    /// Begins a pass in the caller's encoder that writes to the attached query set, if there is one.
    pub fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        descriptor: &wgpu::RenderPassDescriptor<'_>,
    ) -> wgpu::RenderPass<'a> {
        render_pass(&self.pipeline, encoder, descriptor, self.given.as_ref())
    }
}

fn compute_pass<'a>(
    pipeline: &wgpu::ComputePipeline,
    encoder: &'a mut wgpu::CommandEncoder,
    stamps: Option<&Stamps>,
) -> wgpu::ComputePass<'a> {
    let descriptor =
        wgpu::ComputePassDescriptor { label: None, timestamp_writes: stamps.map(Stamps::compute) };
    let mut pass = encoder.begin_compute_pass(&descriptor);
    pass.set_pipeline(pipeline);
    pass
}

fn render_pass<'a>(
    pipeline: &wgpu::RenderPipeline,
    encoder: &'a mut wgpu::CommandEncoder,
    descriptor: &wgpu::RenderPassDescriptor<'_>,
    stamps: Option<&Stamps>,
) -> wgpu::RenderPass<'a> {
    let descriptor = wgpu::RenderPassDescriptor {
        timestamp_writes: stamps.map(Stamps::render),
        ..descriptor.clone()
    };
    let mut pass = encoder.begin_render_pass(&descriptor);
    pass.set_pipeline(pipeline);
    pass
}

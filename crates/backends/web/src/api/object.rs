//! An object that lives in the executor.

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Serialize, Serializer};
use serde_json::Value;
use wgpu::custom::*;

use crate::session::{Number, Session};

/// What becomes of an object when its last clone is dropped.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    /// It is left to the garbage collector.
    Forgotten,
    /// Its memory is freed at once.
    Destroyed,
}

/// It serialises as an argument of a call.
#[derive(Clone, Debug)]
pub struct Object(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    session: Arc<Session>,
    number: Number,
    fate: Fate,
    /// wgpu keeps a buffer for as long as a bind group or a command uses it, and `destroy` would not.
    used: Mutex<Vec<Object>>,
}

impl Object {
    pub fn new(
        session: &Arc<Session>,
        receiver: Number,
        method: &str,
        arguments: &[Value],
        fate: Fate,
    ) -> Self {
        let number = session.lock().make(receiver, method, arguments);
        Self(Arc::new(Shared { session: session.clone(), number, fate, used: Mutex::default() }))
    }

    pub fn session(&self) -> &Arc<Session> {
        &self.0.session
    }

    pub fn number(&self) -> Number {
        self.0.number
    }

    pub fn reference(&self) -> Value {
        self.number().reference()
    }

    pub fn call(&self, method: &str, arguments: &[Value]) {
        self.session().lock().call(self.number(), method, arguments);
    }

    /// Calls a method that gives another object, which then keeps this one alive.
    pub fn make(&self, method: &str, arguments: &[Value], fate: Fate) -> Self {
        let made = Self::new(self.session(), self.number(), method, arguments, fate);
        made.using(self);
        made
    }

    /// The same for one of the executor's commands, whose first argument is this object.
    pub fn make_by_command(&self, command: &str, further: &[Value]) -> Self {
        let arguments = [&[self.reference()], further].concat();
        let made = Self::new(self.session(), Number::NONE, command, &arguments, Fate::Forgotten);
        made.using(self);
        made
    }

    /// Keeps `other` alive for as long as this is, and gives it as an argument.
    pub fn using(&self, other: &Self) -> Value {
        self.0.used.lock().unwrap_or_else(PoisonError::into_inner).push(other.clone());
        other.reference()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let command = match self.fate {
            Fate::Forgotten => "forget",
            Fate::Destroyed => "destroy",
        };
        self.session.lock().release(command, self.number);
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.reference().serialize(serializer)
    }
}

/// What `as_custom` found.
pub fn own<T>(found: Option<&T>) -> &T {
    found.expect("all that a device is given comes from that device")
}

/// The same for what is no more than an [`Object`].
pub fn object(found: Option<&Object>) -> &Object {
    own(found)
}

impl BindGroupLayoutInterface for Object {}
impl BindGroupInterface for Object {}
impl TextureViewInterface for Object {}
impl SamplerInterface for Object {}
impl PipelineLayoutInterface for Object {}
impl CommandBufferInterface for Object {}

impl RenderPipelineInterface for Object {
    fn get_bind_group_layout(&self, index: u32) -> DispatchBindGroupLayout {
        DispatchBindGroupLayout::custom(self.make(
            "getBindGroupLayout",
            &[index.into()],
            Fate::Forgotten,
        ))
    }
}

impl ComputePipelineInterface for Object {
    fn get_bind_group_layout(&self, index: u32) -> DispatchBindGroupLayout {
        RenderPipelineInterface::get_bind_group_layout(self, index)
    }

    never_called! {
        fn get_subgroup_size(&Self) -> Option<u32>;
    }
}

impl ShaderModuleInterface for Object {
    fn get_compilation_info(&self) -> std::pin::Pin<Box<dyn ShaderCompilationInfoFuture>> {
        let mut session = self.session().lock();
        session.command("errors", &[self.reference()]);
        let errors: Vec<(u32, String)> = serde_json::from_value(session.send()).unwrap_or_default();
        let message = |(line_number, message)| wgpu::CompilationMessage {
            message,
            message_type: wgpu::CompilationMessageType::Error,
            location: Some(wgpu::SourceLocation {
                line_number,
                line_position: 0,
                offset: 0,
                length: 0,
            }),
        };
        let messages = errors.into_iter().map(message).collect();
        Box::pin(std::future::ready(wgpu::CompilationInfo { messages }))
    }
}

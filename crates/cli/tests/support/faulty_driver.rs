//! A Vulkan driver that hands everything to lavapipe, except for the fault that `FAULT` names.
//!
//! | `FAULT` | What happens |
//! | --- | --- |
//! | `lost`, `memory` | A submission with a dispatch of 13 groups returns that error |
//! | `crash` | Such a submission ends the process with SIGSEGV |
//! | `compiler` | A shader with the constant 0xBADC0DE ends the process |
//! | `timestamps` | Resolving a query set writes nothing |
//! | `transfer` | A copy of 5,200 bytes leaves out its last four |

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};

type Pointer = *mut c_void;
type Lookup = extern "C" fn(Pointer, *const c_char) -> Pointer;

const OUT_OF_DEVICE_MEMORY: i32 = -2;
const DEVICE_LOST: i32 = -4;

static FAULT: LazyLock<String> = LazyLock::new(|| std::env::var("FAULT").unwrap_or_default());
static IS_TRIGGERED: AtomicBool = AtomicBool::new(false);

/// One of lavapipe's functions.
struct Real(AtomicPtr<c_void>);

static DEVICE_LOOKUP: Real = Real::new();
static DISPATCH: Real = Real::new();
static SUBMIT: Real = Real::new();
static COPY: Real = Real::new();
static RESOLVE: Real = Real::new();
static MODULE: Real = Real::new();

impl Real {
    const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    fn exported(name: &CStr) -> Self {
        // SAFETY: both strings end in a zero, and the library is never unloaded.
        Self(AtomicPtr::new(unsafe {
            libc::dlsym(libc::dlopen(c"libvulkan_lvp.so".as_ptr(), libc::RTLD_NOW), name.as_ptr())
        }))
    }

    fn get<F>(&self) -> F {
        // SAFETY: each caller names the signature that Vulkan gives this function.
        unsafe { std::mem::transmute_copy(&self.0.load(SeqCst)) }
    }
}

fn wrapped(name: *const c_char, function: Pointer) -> Pointer {
    // SAFETY: the loader passes a string that ends in a zero.
    let (real, own) = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        _ if function.is_null() => return function,
        b"vkGetDeviceProcAddr" => (&DEVICE_LOOKUP, device_lookup as Pointer),
        b"vkCmdDispatch" => (&DISPATCH, dispatch as Pointer),
        b"vkQueueSubmit" => (&SUBMIT, submit as Pointer),
        b"vkCmdCopyBuffer" if *FAULT == "transfer" => (&COPY, copy as Pointer),
        b"vkCreateShaderModule" if *FAULT == "compiler" => (&MODULE, module as Pointer),
        b"vkCmdCopyQueryPoolResults" if *FAULT == "timestamps" => (&RESOLVE, nothing as Pointer),
        _ => return function,
    };
    real.0.store(function, SeqCst);
    own
}

extern "C" fn device_lookup(device: Pointer, name: *const c_char) -> Pointer {
    wrapped(name, DEVICE_LOOKUP.get::<Lookup>()(device, name))
}

extern "C" fn nothing() {}

extern "C" fn dispatch(commands: Pointer, x: u32, y: u32, z: u32) {
    IS_TRIGGERED.fetch_or(x == 13, SeqCst);
    DISPATCH.get::<extern "C" fn(Pointer, u32, u32, u32)>()(commands, x, y, z);
}

extern "C" fn submit(queue: Pointer, count: u32, submissions: Pointer, fence: u64) -> i32 {
    match &**FAULT {
        "lost" if IS_TRIGGERED.load(SeqCst) => DEVICE_LOST,
        "memory" if IS_TRIGGERED.load(SeqCst) => OUT_OF_DEVICE_MEMORY,
        // SAFETY: the process is meant to end here.
        "crash" if IS_TRIGGERED.load(SeqCst) => unsafe {
            libc::signal(libc::SIGSEGV, libc::SIG_DFL);
            libc::raise(libc::SIGSEGV)
        },
        _ => SUBMIT.get::<extern "C" fn(Pointer, u32, Pointer, u64) -> i32>()(
            queue,
            count,
            submissions,
            fence,
        ),
    }
}

/// `VkShaderModuleCreateInfo`.
#[repr(C)]
struct Module {
    header: [usize; 3],
    bytes: usize,
    words: *const u32,
}

/// wgpu hands the driver a WGSL shader only when it makes a pipeline of it.
extern "C" fn module(device: Pointer, info: &Module, allocator: Pointer, out: Pointer) -> i32 {
    // SAFETY: Vulkan passes this many bytes of words.
    if unsafe { std::slice::from_raw_parts(info.words, info.bytes / 4) }.contains(&0xBAD_C0DE) {
        std::process::abort();
    }
    let real = MODULE.get::<extern "C" fn(Pointer, &Module, Pointer, Pointer) -> i32>();
    real(device, info, allocator, out)
}

/// A region is two offsets and a size.
extern "C" fn copy(commands: Pointer, from: u64, to: u64, count: u32, regions: *const [u64; 3]) {
    // SAFETY: Vulkan passes `count` regions.
    let mut regions = unsafe { std::slice::from_raw_parts(regions, count as usize) }.to_vec();
    regions.iter_mut().filter(|region| region[2] == 5200).for_each(|region| region[2] -= 4);
    let real = COPY.get::<extern "C" fn(Pointer, u64, u64, u32, *const [u64; 3])>();
    real(commands, from, to, count, regions.as_ptr());
}

#[unsafe(no_mangle)]
extern "C" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> i32 {
    let real = Real::exported(c"vk_icdNegotiateLoaderICDInterfaceVersion");
    real.get::<extern "C" fn(*mut u32) -> i32>()(version)
}

#[unsafe(no_mangle)]
extern "C" fn vk_icdGetInstanceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    wrapped(name, Real::exported(c"vk_icdGetInstanceProcAddr").get::<Lookup>()(instance, name))
}

#[unsafe(no_mangle)]
extern "C" fn vk_icdGetPhysicalDeviceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    Real::exported(c"vk_icdGetPhysicalDeviceProcAddr").get::<Lookup>()(instance, name)
}

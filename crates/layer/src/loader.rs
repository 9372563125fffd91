//! How the Vulkan loader puts the layer between a program and the next layer, as its document
//! "LoaderLayerInterface" lays down.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, CString, c_char};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::device::Device;
use crate::hooks;
use crate::link;
use crate::next::Next;
use crate::snapshot;
use crate::vk::{self, Chain, Dispatchable, Function, Opaque, Status, Text};

const INTERFACE_VERSION: u32 = 2;
const GET_DEVICE_COMMAND: &str = "vkGetDeviceProcAddr";
/// A command on devices that belongs to an extension of the instance. Some loaders ask the instance for it.
const SET_NAME: &str = "vkSetDebugUtilsObjectNameEXT";

type Lookup = unsafe extern "system" fn(Dispatchable, *const c_char) -> Option<Function>;
type OwnLookup = unsafe extern "system" fn(Dispatchable, Text) -> Option<Function>;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Negotiation {
    s_type: u32,
    p_next: Opaque,
    version: u32,
    instance_lookup: Option<OwnLookup>,
    device_lookup: Option<OwnLookup>,
    physical_device_lookup: Option<OwnLookup>,
}

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    s_type: u32,
    p_next: Opaque,
    /// 0 where it holds the list of layers.
    function: u32,
    layers: *const Layer,
}

/// `VkLayerDeviceLink`. `VkLayerInstanceLink` has another lookup in the last place.
#[repr(C)]
#[derive(Clone, Copy)]
struct Layer {
    rest: *const Layer,
    instance_lookup: Lookup,
    device_lookup: Option<Lookup>,
}

#[derive(Clone, Copy)]
struct Instance {
    handle: Dispatchable,
    lookup: Lookup,
}

/// By [`Dispatchable::owner`]. One that is destroyed stays, until another takes its place.
fn instances() -> MutexGuard<'static, BTreeMap<usize, Instance>> {
    static INSTANCES: Mutex<BTreeMap<usize, Instance>> = Mutex::new(BTreeMap::new());
    INSTANCES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the next layer off the list that the loader has chained to a create info.
unsafe fn take_next_layer(info: Chain, tag: u32) -> Option<Layer> {
    let links = info.links().filter(|(own, _)| *own == tag);
    let mut infos = links.map(|(_, address)| address.cast::<LoaderInfo>().cast_mut());
    // SAFETY: the tag says what the struct is, and the loader has each layer advance the list.
    unsafe {
        let info = infos.find(|&info| (*info).function == 0)?;
        let layer = *(*info).layers.as_ref()?;
        (*info).layers = layer.rest;
        Some(layer)
    }
}

/// `F` must be the type of the command.
unsafe fn find<F>(lookup: Lookup, object: Dispatchable, name: &str) -> Option<F> {
    let name = CString::new(name).ok()?;
    // SAFETY: the caller vouches for the object and the type.
    unsafe { lookup(object, name.as_ptr()).map(|command| std::mem::transmute_copy(&command)) }
}

type CreateInstance = unsafe extern "system" fn(Chain, Opaque, *mut Dispatchable) -> Status;

unsafe extern "system" fn create_instance(
    info: Chain,
    allocator: Opaque,
    made: *mut Dispatchable,
) -> Status {
    link::connect();
    // SAFETY: the arguments are the loader's, and the instance is read only once it is made.
    let create = || unsafe {
        let lookup = take_next_layer(info, vk::LOADER_INSTANCE_INFO)?.instance_lookup;
        let create: CreateInstance = find(lookup, Dispatchable::NULL, "vkCreateInstance")?;
        let status = create(info, allocator, made);
        if status == vk::SUCCESS {
            instances().insert((*made).owner(), Instance { handle: *made, lookup });
        }
        Some(status)
    };
    create().unwrap_or(vk::INITIALIZATION_FAILED)
}

/// `T` must be the struct that the command fills.
unsafe fn properties<T: Default>(instance: Instance, adapter: Dispatchable, command: &str) -> T {
    type Get<T> = unsafe extern "system" fn(Dispatchable, *mut T);
    let mut properties = T::default();
    // SAFETY: the caller vouches for the objects and the type.
    unsafe {
        if let Some(get) = find::<Get<T>>(instance.lookup, instance.handle, command) {
            get(adapter, &raw mut properties);
        }
    }
    properties
}

/// `lookup` is the next layer's, for a device that was just made on the adapter.
unsafe fn next(
    instance: Instance,
    adapter: Dispatchable,
    device: Dispatchable,
    lookup: Lookup,
) -> Next {
    // SAFETY: the caller vouches for the objects, and each struct is its command's.
    unsafe {
        let general: vk::PhysicalDeviceProperties =
            properties(instance, adapter, "vkGetPhysicalDeviceProperties");
        let memory: vk::PhysicalDeviceMemoryProperties =
            properties(instance, adapter, "vkGetPhysicalDeviceMemoryProperties");
        let command = |name: &'static str| {
            // An instance must not be asked for a name that it may not know while a device is being made.
            let of_instance = || find(instance.lookup, instance.handle, SET_NAME);
            let found = find(lookup, device, name)
                .or_else(|| find(lookup, device, &format!("{name}KHR")))
                .or_else(|| (name == SET_NAME).then(of_instance)?);
            Some((name, found?))
        };
        let hooked = hooks::all().map(|(name, _)| name);
        let mut commands: HashMap<_, Function> =
            hooked.chain(snapshot::COMMANDS).filter_map(command).collect();
        commands.insert(GET_DEVICE_COMMAND, std::mem::transmute::<Lookup, Function>(lookup));
        let name = CStr::from_bytes_until_nul(&general.device_name).unwrap_or_default();
        let types = memory.memory_types.into_iter().take(memory.memory_type_count as usize);
        Next {
            device,
            adapter: name.to_string_lossy().into(),
            memory_types: types.collect(),
            commands,
        }
    }
}

type CreateDevice =
    unsafe extern "system" fn(Dispatchable, Chain, Opaque, *mut Dispatchable) -> Status;

unsafe extern "system" fn create_device(
    adapter: Dispatchable,
    info: Chain,
    allocator: Opaque,
    made: *mut Dispatchable,
) -> Status {
    // SAFETY: the arguments are the loader's, and the device is read only once it is made.
    let create = || unsafe {
        let instance = *instances().get(&adapter.owner())?;
        let layer = take_next_layer(info, vk::LOADER_DEVICE_INFO)?;
        let lookup = layer.device_lookup?;
        let create: CreateDevice = find(layer.instance_lookup, instance.handle, "vkCreateDevice")?;
        let status = create(adapter, info, allocator, made);
        if status == vk::SUCCESS {
            Device::add((*made).owner(), next(instance, adapter, *made, lookup));
        }
        Some(status)
    };
    create().unwrap_or(vk::INITIALIZATION_FAILED)
}

/// The hook in place of a command that the next layer has, or else that command.
fn hooked(name: &str, next: Option<Function>) -> Option<Function> {
    let name = name.strip_suffix("KHR").unwrap_or(name);
    let hook = hooks::all().find(|(own, _)| *own == name);
    next.map(|next| hook.map_or(next, |(_, hook)| hook))
}

unsafe extern "system" fn instance_lookup(instance: Dispatchable, name: Text) -> Option<Function> {
    let name = name.read();
    // SAFETY: the caller casts each command back to its type, and vouches for the instance.
    unsafe {
        Some(match &*name {
            "vkGetInstanceProcAddr" => std::mem::transmute::<OwnLookup, Function>(instance_lookup),
            GET_DEVICE_COMMAND => std::mem::transmute::<OwnLookup, Function>(device_lookup),
            "vkCreateInstance" => std::mem::transmute::<CreateInstance, Function>(create_instance),
            "vkCreateDevice" => std::mem::transmute::<CreateDevice, Function>(create_device),
            _ if instance == Dispatchable::NULL => return None,
            _ => {
                let lookup = instances().get(&instance.owner())?.lookup;
                let next = find(lookup, instance, &name);
                if name == SET_NAME { hooked(&name, next)? } else { next? }
            }
        })
    }
}

unsafe extern "system" fn device_lookup(device: Dispatchable, name: Text) -> Option<Function> {
    let name = name.read();
    // SAFETY: the caller casts each command back to its type, and vouches for the device.
    unsafe {
        if name == GET_DEVICE_COMMAND {
            return Some(std::mem::transmute::<OwnLookup, Function>(device_lookup));
        }
        let lookup = Device::of(device).next.commands[GET_DEVICE_COMMAND];
        hooked(&name, find(std::mem::transmute::<Function, Lookup>(lookup), device, &name))
    }
}

/// Its name is [`crate::ENTRY_POINT`].
#[unsafe(no_mangle)]
extern "system" fn shader_bench_layer_negotiate(negotiation: &mut Negotiation) -> Status {
    if negotiation.version < INTERFACE_VERSION {
        return vk::INITIALIZATION_FAILED;
    }
    negotiation.version = INTERFACE_VERSION;
    negotiation.instance_lookup = Some(instance_lookup);
    negotiation.device_lookup = Some(device_lookup);
    negotiation.physical_device_lookup = None;
    vk::SUCCESS
}

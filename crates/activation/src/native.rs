//! Loads a native plugin, and wraps its C functions as an [`Activation`].

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, OsString, c_char};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sharplaw_plugin::{ABI_VERSION, Descriptor, RawEval, Status};

use crate::manifest::check_param;
use crate::{Activation, EvalError, Order, elf};

const ENTRY_POINT: &str = "sharplaw_plugin";
/// A count beyond this is far more likely a descriptor filled in wrongly.
const MAX_PARAMS: usize = 1024;

/// What a loaded plugin's descriptor says. The plugin is never unloaded, so this stays valid.
pub(crate) struct Library {
    name: String,
    /// Names and defaults, in the order in which the plugin takes their values.
    pub params: Vec<(String, f64)>,
    eval_f64: RawEval<f64>,
    eval_f32: Option<RawEval<f32>>,
}

impl Library {
    /// Loads the library at an absolute path or stem, and returns it with the bytes of its file.
    pub(crate) fn open(path: &Path) -> Result<(Self, Vec<u8>), String> {
        let candidates = candidates(path);
        let Some(file) = candidates.iter().find(|candidate| candidate.is_file()) else {
            let expected = candidates[0].display();
            return Err(format!(
                "there is no library {expected}: build it, or correct `library`"
            ));
        };
        let fault = |reason: String| format!("cannot load {}: {reason}", file.display());
        let bytes = std::fs::read(file).map_err(|error| fault(error.to_string()))?;
        if elf::is_truncated(&bytes) {
            let length = bytes.len();
            return Err(fault(format!(
                "it is truncated after {length} bytes; build or copy it again"
            )));
        }
        // SAFETY: a plugin is trusted code: to name one is to vouch that it follows the header.
        let library = unsafe { descriptor(file).and_then(|descriptor| Self::read(descriptor)) };
        Ok((library.map_err(fault)?, bytes))
    }

    /// # Safety
    /// `descriptor` is null or points to a descriptor of some version of the ABI.
    unsafe fn read(descriptor: *const Descriptor) -> Result<Self, String> {
        if descriptor.is_null() {
            return Err(format!(
                "its `{ENTRY_POINT}` returned null, and must return a descriptor"
            ));
        }
        // SAFETY: every version starts with its number.
        let version = unsafe { descriptor.cast::<u32>().read() };
        if version != ABI_VERSION {
            return Err(format!(
                "it has ABI version {version}, and this sharplaw needs version {ABI_VERSION}; rebuild \
                 it with the interface that `sharplaw new activation` writes"
            ));
        }
        // SAFETY: in this version, the size comes second.
        let size = unsafe { descriptor.cast::<u32>().add(1).read() };
        if (size as usize) < size_of::<Descriptor>() {
            return Err(format!(
                "its descriptor's size is {size}: set it to sizeof(sharplaw_descriptor)"
            ));
        }
        // SAFETY: the version and size are right, and the descriptor is static.
        let descriptor = unsafe { &*descriptor };
        let count = descriptor.param_count;
        if count > MAX_PARAMS || (count > 0 && descriptor.params.is_null()) {
            return Err(format!(
                "its `param_count` is {count}, which must be the length of `params`, and at most {MAX_PARAMS}"
            ));
        }
        let mut params: Vec<(String, f64)> = Vec::new();
        for index in 0..count {
            // SAFETY: `params` has `count` static entries, whose names are C strings or null.
            let (name, default) = unsafe {
                let param = &*descriptor.params.add(index);
                (text(param.name), param.default)
            };
            check_param(&name, default)?;
            if params.iter().any(|(earlier, _)| *earlier == name) {
                return Err(format!("it has two parameters named `{name}`: rename one"));
            }
            params.push((name, default));
        }
        Ok(Self {
            // SAFETY: the name is a static C string or null.
            name: unsafe { text(descriptor.name) },
            params,
            eval_f64: descriptor
                .eval_f64
                .ok_or("its `eval_f64` is null, and is required")?,
            eval_f32: descriptor.eval_f32,
        })
    }

    /// The plugin with a value for each of its parameters.
    pub(crate) fn activation(self, values: Vec<f64>) -> Arc<dyn Activation> {
        assert_eq!(values.len(), self.params.len());
        Arc::new(Native {
            library: self,
            values,
        })
    }
}

/// The files that `path` may mean: `dir/foo` is `dir/libfoo.so` on Linux, and so is `dir/libfoo`.
fn candidates(path: &Path) -> Vec<PathBuf> {
    let completed = |prefix: &str| {
        let mut name = OsString::from(prefix);
        name.extend([path.file_name().unwrap_or_default(), DLL_SUFFIX.as_ref()]);
        path.with_file_name(name)
    };
    match path.extension() {
        Some(_) => vec![path.into(), completed(DLL_PREFIX), completed("")],
        None => vec![completed(DLL_PREFIX), completed(""), path.into()],
    }
}

/// # Safety
/// Runs the library's initialisers and its entry point, which must have the header's signature.
unsafe fn descriptor(file: &Path) -> Result<*const Descriptor, String> {
    // The loader's own words are in the error's source.
    let reason = |error: libloading::Error| match std::error::Error::source(&error) {
        Some(source) => source.to_string(),
        None => error.to_string(),
    };
    // Binding every symbol now turns a missing one into an error here, and not a crash in a sweep.
    #[cfg(unix)]
    // SAFETY: the caller's promise.
    let library = unsafe {
        use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
        Library::open(Some(file), RTLD_NOW | RTLD_LOCAL).map(libloading::Library::from)
    };
    #[cfg(not(unix))]
    // SAFETY: the caller's promise.
    let library = unsafe { libloading::Library::new(file) };
    let library = library.map_err(|error| {
        format!(
            "{}; it must be a complete shared library built for this machine",
            reason(error)
        )
    })?;
    // Unloading would leave dangling whatever the plugin registered, such as thread destructors.
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: the caller's promise.
    unsafe {
        let entry = library.get::<unsafe extern "C" fn() -> *const Descriptor>(ENTRY_POINT);
        let entry = entry.map_err(|error| {
            format!(
                "{}; define `{ENTRY_POINT}` in C, or use `export!` in Rust",
                reason(error)
            )
        })?;
        Ok(entry())
    }
}

/// # Safety
/// `pointer` is null or points to a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }
        .to_string_lossy()
        .into_owned()
}

struct Native {
    library: Library,
    values: Vec<f64>,
}

impl Native {
    fn call<T>(
        &self,
        eval: RawEval<T>,
        order: Order,
        x: &[T],
        y: &mut [T],
    ) -> Result<(), EvalError> {
        assert_eq!(x.len(), y.len(), "x and y must have one length");
        // SAFETY: there is a value for each parameter, and the buffers are separate and as long as
        // stated. The ABI lets any thread call.
        let status = unsafe {
            eval(
                self.values.as_ptr(),
                order as u32,
                x.as_ptr(),
                y.as_mut_ptr(),
                x.len(),
            )
        };
        let failure = match status {
            Status::OK => return Ok(()),
            Status::PANICKED => "panicked".into(),
            Status(code) => format!("returned status {code}"),
        };
        Err(EvalError(format!(
            "the plugin {:?} {failure} at order {}",
            self.library.name, order as u32
        )))
    }
}

impl Activation for Native {
    fn eval(&self, order: Order, x: &[f64], y: &mut [f64]) -> Result<(), EvalError> {
        self.call(self.library.eval_f64, order, x, y)
    }

    fn eval_f32(&self, order: Order, x: &[f32], y: &mut [f32]) -> Result<(), EvalError> {
        match self.library.eval_f32 {
            Some(eval) => self.call(eval, order, x, y),
            None => crate::function::through_f64(self, order, x, y),
        }
    }
}

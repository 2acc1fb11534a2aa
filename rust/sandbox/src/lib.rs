//! Confines the calling process, and all that it starts, for good.
//!
//! Call it in a fresh process with one thread, just before `exec`. Limits on time, memory and
//! disk are the business of whoever watches that process.

#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod system_calls;

use std::path::PathBuf;

pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// Leaves the process these files and nothing else: no network, no privileges, no other process.
///
/// A path that does not exist grants nothing. After an error the process must not go on.
#[cfg(target_os = "linux")]
pub fn confine(readable: &[PathBuf], writable: &[PathBuf]) -> Result<(), Error> {
    use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

    let signals = files::restrict(readable, writable)?;
    // Landlock has set `no_new_privs`, so not even root gets these back from `exec`.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    system_calls::restrict(signals)
}

/// Always fails: only Linux has a sandbox.
#[cfg(not(target_os = "linux"))]
pub fn confine(_readable: &[PathBuf], _writable: &[PathBuf]) -> Result<(), Error> {
    Err("the sandbox needs Linux".into())
}

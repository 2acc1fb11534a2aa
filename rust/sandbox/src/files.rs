//! The Landlock rules: which files the process may open.

use std::path::PathBuf;

use landlock::{
    ABI, Access, AccessFs, LandlockStatus, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
    Scope, path_beneath_rules,
};

use crate::Error;

/// What an older kernel lacks of this version, the system call filter makes up for.
const VERSION: ABI = ABI::V6;

/// How far a signal can travel.
#[derive(Clone, Copy, PartialEq)]
pub enum Signals {
    StayInside,
    ReachAnyProcess,
}

pub fn restrict(readable: &[PathBuf], writable: &[PathBuf]) -> Result<Signals, Error> {
    let everything = AccessFs::from_all(VERSION);
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev;
    let status = Ruleset::default()
        .handle_access(everything)?
        .scope(Scope::from_all(VERSION))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(VERSION)))?
        .add_rules(path_beneath_rules(writable, everything & !devices))?
        .restrict_self()?;
    match status.landlock {
        LandlockStatus::Available { effective_abi, .. }
            if status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs =>
        {
            let scoped = effective_abi >= VERSION;
            Ok(if scoped { Signals::StayInside } else { Signals::ReachAnyProcess })
        }
        _ => {
            Err("this kernel does not offer Landlock (Linux 5.13 or later, with it enabled)".into())
        }
    }
}

//! This process's environment and working directory, as bytes.

use std::io;

use kiln_base::{Str, path};

use crate::access::{self, Permission};

pub fn get(name: impl AsRef<[u8]>) -> Option<Str> {
    std::env::var_os(path::from_bytes(name.as_ref())).map(Str::from)
}

/// Sets or removes a variable, for this process and those that it starts.
pub fn set(name: &[u8], value: Option<&[u8]>) -> io::Result<()> {
    if name.is_empty() || name.contains(&b'=') || name.contains(&0) || value.is_some_and(|value| value.contains(&0)) {
        return Err(io::Error::other(format!("The environment cannot hold {:?} with that value.", Str::from(name))));
    }
    let name = path::from_bytes(name);
    #[expect(unsafe_code)]
    // SAFETY: std locks the environment against other Rust code. Only C code that reads it on another thread could
    // race, and scripts, the only callers, run while kiln has no such thread.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, path::from_bytes(value)),
            None => std::env::remove_var(name),
        }
    }
    Ok(())
}

/// The working directory as the user's shell spells it, symlinks and all. `.` if it has been deleted.
pub fn working_directory() -> Str {
    let Ok(real) = std::env::current_dir() else { return ".".into() };
    let leads_here = |spelling: &Str| {
        spelling.as_path() == real
            || (path::is_absolute(spelling) && spelling.as_path().canonicalize().is_ok_and(|it| it == real))
    };
    get("PWD").map(|spelling| path::normalize(&spelling)).filter(leads_here).unwrap_or_else(|| real.into())
}

/// The program that a shell would start for `name`: itself if it has a slash, else the first on `PATH`.
pub fn find_program(name: &[u8]) -> Option<Str> {
    let is_program = |file: &Str| file.as_path().is_file() && access::is_allowed(file.as_path(), Permission::Execute);
    if name.contains(&b'/') {
        return Some(name.into()).filter(is_program);
    }
    get("PATH")?.split(|&byte| byte == b':').map(|directory| path::join(directory, name)).find(is_program)
}

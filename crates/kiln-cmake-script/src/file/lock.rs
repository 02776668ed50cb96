//! `file(LOCK)`.

use std::cell::RefCell;
use std::io;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use kiln_base::{HashMap, Str, path};
use kiln_cmake_lang::{Interpreter, Keywords, Result, Stop, bail};

use super::conclude;

/// An open file, whose lock ends when it is taken out or its last owner goes.
type Lock = RefCell<Option<std::fs::File>>;

thread_local!(static LOCKS: RefCell<HashMap<Str, Weak<Lock>>> = RefCell::default());

pub(super) fn lock(interp: &mut Interpreter, path: &Str, options: &[Str]) -> Result {
    let keywords = Keywords { flags: "DIRECTORY RELEASE", single: "GUARD RESULT_VARIABLE TIMEOUT", multi: "" };
    let parsed = keywords.parse_strictly(options)?;
    let guard = parsed.one("GUARD").map_or(&b"PROCESS"[..], Str::as_bytes);
    if !matches!(guard, b"FUNCTION" | b"FILE" | b"PROCESS") {
        bail!("GUARD must be followed by FUNCTION, FILE or PROCESS.");
    }
    let Some(timeout) = parsed.one("TIMEOUT").map_or(Some(None), |word| word.parse::<u32>().map(Some)) else {
        bail!("TIMEOUT must be followed by a whole number of seconds.");
    };
    let path = interp.source_path(path);
    let path = if parsed.has("DIRECTORY") { path::join(&path, b"cmake.lock") } else { path };
    let held = LOCKS.with_borrow(|locks| locks.get(&path)?.upgrade()).filter(|lock| lock.borrow().is_some());
    let result = match held {
        _ if parsed.has("RELEASE") => {
            held.inspect(|lock| drop(lock.take()));
            Ok(())
        }
        Some(_) => Err(io::Error::other("File already locked")),
        None if guard == b"FUNCTION" && interp.get("CMAKE_CURRENT_FUNCTION").is_none() => {
            Err(io::Error::other("'GUARD FUNCTION' not used in function definition"))
        }
        None => acquire(open(&path).map_err(|error| Stop::from(error).fatal())?, timeout).map(|lock| {
            LOCKS.with_borrow_mut(|locks| locks.insert(path.clone(), Rc::downgrade(&lock)));
            match guard {
                b"FUNCTION" => interp.held_by_function.push(Box::new(lock)),
                b"FILE" => interp.held_by_file.push(Box::new(lock)),
                _ => std::mem::forget(lock),
            }
        }),
    };
    match (result, parsed.one("RESULT_VARIABLE")) {
        (Err(error), None) => kiln_cmake_lang::abort!("Cannot lock {path}: {error}."),
        (result, variable) => conclude(interp, variable, result),
    }
}

fn open(path: &Str) -> io::Result<std::fs::File> {
    fs_err::create_dir_all(path::from_bytes(path::parent(path)))?;
    Ok(fs_err::File::options().append(true).create(true).open(path.as_path())?.into())
}

fn acquire(file: std::fs::File, timeout: Option<u32>) -> io::Result<Rc<Lock>> {
    let start = Instant::now();
    while !kiln_os::files::lock(&file, timeout.is_none())? {
        if timeout.is_some_and(|seconds| start.elapsed().as_secs() >= seconds.into()) {
            return Err(io::Error::other("Timeout reached"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(Rc::new(RefCell::new(Some(file))))
}

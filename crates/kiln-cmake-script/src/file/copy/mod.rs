//! `file(COPY)` and `file(INSTALL)`. One thread walks the sources and makes directories; all copy the files.

mod job;
mod request;

use std::fs::FileType;
use std::io;
use std::path::Path;

use job::{Job, Work};
use kiln_base::{HashSet, Str, cat, path};
use kiln_cmake_base::list;
use kiln_cmake_lang::{Interpreter, Result, bail};
use kiln_os::{files, install};
use request::Request;

/// How many jobs may wait, which bounds memory and the time between messages.
const BATCH: usize = 4096;
/// The kernel's own limit.
const LONGEST_LINK_CHAIN: usize = 40;

pub(super) fn copy(interp: &mut Interpreter, arguments: &[Str], installs: bool) -> Result {
    let request = Request::parse(interp, arguments, installs)?;
    let mut copier = Copier {
        interp,
        request: &request,
        jobs: Vec::new(),
        claimed: HashSet::default(),
        locked: Vec::new(),
        manifest: Str::EMPTY,
    };
    let planned = copier.plan_all();
    let outcome = copier.flush().and(planned);
    let Copier { locked, manifest, .. } = copier;
    locked.iter().rev().try_for_each(|(directory, mode)| files::set_mode(directory.as_path(), *mode))?;
    if installs && !manifest.is_empty() {
        interp.modify("CMAKE_INSTALL_MANIFEST_FILES", |all| list::append(all, &manifest));
    }
    outcome
}

struct Copier<'a> {
    interp: &'a Interpreter,
    request: &'a Request,
    jobs: Vec<Job>,
    /// What the waiting jobs write; a second job for the same file must wait for the first.
    claimed: HashSet<Str>,
    /// Directories whose final modes would keep us from filling them.
    locked: Vec<(Str, u32)>,
    manifest: Str,
}

impl Copier<'_> {
    fn plan_all(&mut self) -> Result {
        let request = self.request;
        let destination = &request.destination;
        let is_new = !request.is_directory_type && self.make_directories(destination.as_path())?;
        for (from, name) in &request.files {
            let to = if name.is_empty() { destination.clone() } else { cat!(destination, "/", name) };
            // A trailing slash asks for a directory's contents, even through a link.
            let facts = from.as_path().symlink_metadata();
            let from = from.share(from.strip_suffix(b"/").unwrap_or(from));
            match facts {
                Ok(facts) => {
                    if (request.is_directory_type && !facts.is_dir()) || name.contains(&b'/') {
                        self.make_directories(path::from_bytes(path::parent(&to)))?;
                    }
                    self.plan(from, to, facts.file_type(), is_new && request.files.len() == 1 && !name.is_empty())?
                }
                Err(_) if from.is_empty() => drop(self.make_directory(to, request.directory_mode.unwrap_or(0o755))?),
                Err(_) if request.is_optional || self.rule_mode(&from, || false).is_none() => {}
                Err(error) => bail!("Cannot find {from}: {error}."),
            }
        }
        Ok(())
    }

    /// The mode that the rules give a file, zero if they give none, and `None` if they leave the file out.
    fn rule_mode(&self, file: &Str, is_directory: impl FnOnce() -> bool) -> Option<u32> {
        let mut matching = self.request.rules.iter().filter(|rule| rule.matches(file)).peekable();
        if matching.peek().is_none() && self.request.only_matching && !is_directory() {
            return None;
        }
        matching.try_fold(0, |mode, rule| (!rule.excludes).then_some(mode | rule.mode))
    }

    fn plan(&mut self, mut from: Str, mut to: Str, mut kind: FileType, is_new: bool) -> Result {
        let is_directory = || kind.is_dir() || (kind.is_symlink() && from.as_path().is_dir());
        let Some(mode) = self.rule_mode(&from, is_directory) else { return Ok(()) };
        let mode = Some(mode).filter(|mode| *mode != 0);
        for _ in 0..LONGEST_LINK_CHAIN {
            if kind.is_dir() {
                return self.plan_directory(&from, to, mode);
            } else if !kind.is_symlink() {
                return self.add(Job { to, work: Work::File { from, mode: mode.or(self.request.file_mode) }, is_new });
            }
            let target = Str::from(fs_err::read_link(from.as_path())?);
            if !self.request.follows_links {
                return self.add(Job { to, work: Work::Link { target }, is_new });
            }
            from = path::join(path::parent(&from), &target);
            kind = fs_err::symlink_metadata(from.as_path())?.file_type();
            let name = path::file_name(&target);
            if name != path::file_name(&to) {
                let next = path::join(path::parent(&to), name);
                self.add(Job {
                    to: std::mem::replace(&mut to, next),
                    work: Work::Link { target: name.into() },
                    is_new,
                })?;
            }
        }
        bail!("The links from {from} lead in a circle.")
    }

    fn plan_directory(&mut self, from: &Str, to: Str, mode: Option<u32>) -> Result {
        let facts = fs_err::metadata(from.as_path())?;
        if to.as_path().metadata().is_ok_and(|other| install::is_same_file(&facts, &other)) {
            return Ok(());
        }
        let mut entries = Vec::new();
        for entry in fs_err::read_dir(from.as_path())? {
            let entry = entry?;
            entries.push((Str::from(entry.file_name()), entry.file_type()?));
        }
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        let is_new =
            self.make_directory(to.clone(), mode.or(self.request.directory_mode).unwrap_or(install::mode(&facts)))?;
        for (name, kind) in entries {
            let child = cat!(from, "/", name);
            // A destination inside the source must not be copied into itself.
            if !kind.is_dir() || path::normalize(&child) != path::normalize(&self.request.destination) {
                self.plan(child, cat!(to, "/", name), kind, is_new)?;
            }
        }
        Ok(())
    }

    fn make_directory(&mut self, to: Str, mode: u32) -> Result<bool> {
        if self.claimed.contains(&to) {
            self.flush()?;
        }
        let is_new = self.make_directories(to.as_path())?;
        if is_new || files::mode(to.as_path())? != mode | 0o700 {
            files::set_mode(to.as_path(), mode | 0o700)?;
        }
        if mode & 0o700 != 0o700 {
            self.locked.push((to.clone(), mode));
        }
        self.jobs.push(Job { to, work: Work::Directory, is_new });
        Ok(is_new)
    }

    /// Says whether the directory is new.
    fn make_directories(&self, directory: &Path) -> io::Result<bool> {
        let missing: Vec<&Path> =
            directory.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.is_dir()).collect();
        for directory in missing.iter().rev() {
            fs_err::create_dir_all(directory)?;
            self.request.parent_mode.map_or(Ok(()), |mode| files::set_mode(directory, mode))?;
        }
        Ok(!missing.is_empty())
    }

    fn add(&mut self, job: Job) -> Result {
        if self.jobs.len() >= BATCH || self.claimed.contains(&job.to) {
            self.flush()?;
        }
        self.claimed.insert(job.to.clone());
        self.jobs.push(job);
        Ok(())
    }

    fn flush(&mut self) -> Result {
        let (jobs, request, method) = (std::mem::take(&mut self.jobs), self.request, self.request.method);
        self.claimed.clear();
        let outcomes = job::run_all(&jobs, method);
        let (mut lines, mut failure) = (Vec::new(), None);
        for (job, outcome) in jobs.iter().zip(outcomes) {
            match (outcome, &job.work) {
                (Ok(wrote), work) => {
                    if request.announces[usize::from(wrote)] {
                        lines.push(cat!(if wrote { "Installing: " } else { "Up-to-date: " }, job.to));
                    }
                    if !matches!(work, Work::Directory) {
                        list::append(&mut self.manifest, &job.to[request.root_length..]);
                    }
                }
                (Err(error), Work::File { from, .. }) => {
                    failure.get_or_insert(format!("Cannot copy {from} to {}: {error}.", job.to));
                }
                (Err(error), _) => drop(failure.get_or_insert(format!("Cannot make the link {}: {error}.", job.to))),
            }
        }
        if !lines.is_empty() {
            self.interp.status(kiln_base::join(lines, "\n-- "));
        }
        failure.map_or(Ok(()), |message| Err(message.into()))
    }
}

//! Downloads and uploads over HTTP, HTTPS and `file:` URLs. Failures carry libcurl's numbers, which scripts test.
//!
//! Knows nothing of CMake's commands.

mod agent;
mod failure;
pub mod netrc;

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use base64::Engine;
pub use failure::Failure;
use ureq::http;

#[derive(Clone, Default)]
pub struct Request {
    pub url: String,
    /// Each as `Name: value`.
    pub headers: Vec<String>,
    /// `user:password`.
    pub login: Option<String>,
    /// The first byte wanted, and the last.
    pub range: Option<(u64, Option<u64>)>,
    pub timeout: Option<Duration>,
    pub inactivity_timeout: Option<Duration>,
    pub skips_verification: bool,
    pub needs_tls_1_3: bool,
    /// The certificates to trust in place of the system's.
    pub authorities: Option<PathBuf>,
}

/// What a transfer has done since it last said.
pub enum Event {
    /// Lines for a log.
    Note(String),
    /// How many bytes will come.
    Length(u64),
    Data(Vec<u8>),
}

type Report<'a> = &'a mut dyn FnMut(Event) -> io::Result<()>;

impl Request {
    /// The host that the URL names.
    pub fn host(&self) -> Option<String> {
        Some(self.url.parse::<http::Uri>().ok()?.host()?.to_owned())
    }

    /// Downloads, or uploads the file `upload`, telling `report` as it goes.
    pub fn run(&self, upload: Option<&Path>, report: Report) -> Result<(), Failure> {
        // Only a second thread can notice that a blocked read has been idle for too long.
        let (sender, events) = mpsc::sync_channel(16);
        let (request, upload) = (self.clone(), upload.map(Path::to_owned));
        let worker = std::thread::spawn(move || {
            request.perform(upload.as_deref(), &mut |event| {
                sender.send(event).map_err(|_| io::ErrorKind::BrokenPipe.into())
            })
        });
        loop {
            match events.recv_timeout(self.inactivity_timeout.unwrap_or(Duration::MAX)) {
                Ok(event) => report(event).map_err(|error| Failure::new(failure::CANNOT_WRITE, error))?,
                Err(RecvTimeoutError::Timeout) => {
                    return Err(Failure::new(failure::TIMEOUT, "nothing arrived in time"));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return worker.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
                }
            }
        }
    }

    fn perform(&self, upload: Option<&Path>, report: Report) -> Result<(), Failure> {
        match self.url.split_once("://").map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest)) {
            Some((scheme, path)) if scheme == "file" => {
                let path = percent_encoding::percent_decode_str(path.strip_prefix("localhost").unwrap_or(path));
                let path = PathBuf::from(OsString::from_vec(path.collect()));
                self.copy(&path, upload, report).map_err(|error| Failure::new(failure::CANNOT_READ_FILE, error))
            }
            Some((scheme, _)) if scheme == "http" || scheme == "https" => self.exchange(&self.url, upload, report),
            Some((scheme, _)) => {
                Err(Failure::new(failure::UNSUPPORTED, format!("kiln does not support {scheme} URLs")))
            }
            None if self.url.is_empty() || self.url.starts_with('/') => Err(Failure::new(failure::BAD_URL, &self.url)),
            None => self.exchange(&format!("http://{}", self.url), upload, report),
        }
    }

    fn copy(&self, path: &Path, upload: Option<&Path>, report: Report) -> io::Result<()> {
        if let Some(source) = upload {
            return fs_err::File::create(path)?.write_all(&fs_err::read(source)?);
        }
        let (mut file, (first, last)) = (fs_err::File::open(path)?, self.range.unwrap_or_default());
        let end = file.metadata()?.len().min(last.map_or(u64::MAX, |last| last.saturating_add(1)));
        file.seek(io::SeekFrom::Start(first))?;
        report(Event::Length(end.saturating_sub(first)))?;
        pass_on(file.take(end.saturating_sub(first)), report)
    }

    fn exchange(&self, url: &str, upload: Option<&Path>, report: Report) -> Result<(), Failure> {
        let mut request = http::Request::builder().uri(url.replace(' ', "%20"));
        for (name, value) in self.headers.iter().filter_map(|header| header.split_once(':')) {
            request = request.header(name.trim(), value.trim());
        }
        if let Some(login) = &self.login {
            request =
                request.header("Authorization", format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(login)));
        }
        if let Some((first, last)) = self.range {
            request =
                request.header("Range", format!("bytes={first}-{}", last.map(|it| it.to_string()).unwrap_or_default()));
        }
        let (agent, malformed) = (agent::agent(self)?, |error| Failure::new(failure::BAD_URL, error));
        let response = match upload {
            Some(file) => agent.run(request.method("PUT").body(std::fs::File::open(file)?).map_err(malformed)?),
            None => agent.run(request.body(()).map_err(malformed)?),
        }?;
        report(Event::Note(format!("{:?} {}\n", response.version(), response.status())))?;
        if !response.status().is_success() {
            return Err(Failure::new(failure::HTTP_ERROR, format!("the server answered {}", response.status())));
        }
        response.body().content_length().map_or(Ok(()), |length| report(Event::Length(length)))?;
        Ok(pass_on(response.into_body().into_reader(), report)?)
    }
}

fn pass_on(mut body: impl Read, report: Report) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match body.read(&mut buffer)? {
            0 => return Ok(()),
            count => report(Event::Data(buffer[..count].to_vec()))?,
        }
    }
}

//! Why a transfer failed.

use std::fmt::Display;
use std::io::{self, ErrorKind};

/// A number of libcurl's, and the words that scripts know it by.
type Kind = (u8, &'static str);

pub(crate) const UNSUPPORTED: Kind = (1, "Unsupported protocol");
pub(crate) const BAD_URL: Kind = (3, "URL using bad/illegal format or missing URL");
const UNKNOWN_HOST: Kind = (6, "Could not resolve hostname");
const CANNOT_CONNECT: Kind = (7, "Could not connect to server");
const CUT_SHORT: Kind = (18, "Transferred a partial file");
pub(crate) const HTTP_ERROR: Kind = (22, "HTTP response code said error");
pub(crate) const CANNOT_WRITE: Kind = (23, "Failed writing received data to disk/application");
pub(crate) const TIMEOUT: Kind = (28, "Timeout was reached");
const HANDSHAKE: Kind = (35, "SSL connect error");
pub(crate) const CANNOT_READ_FILE: Kind = (37, "Could not read a file:// file");
const CANNOT_RECEIVE: Kind = (56, "Failure when receiving data from the peer");
const UNTRUSTED: Kind = (60, "SSL peer certificate or SSH remote key was not OK");
pub(crate) const BAD_AUTHORITIES: Kind = (77, "Problem with the SSL CA cert (path? access rights?)");

#[derive(Debug)]
pub struct Failure {
    pub code: u8,
    pub summary: &'static str,
    pub cause: String,
}

impl Failure {
    pub(crate) fn new((code, summary): Kind, cause: impl Display) -> Failure {
        Failure { code, summary, cause: cause.to_string() }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        ureq::Error::from(error).into()
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Failure {
        let of_tls =
            |error: &_| if matches!(error, rustls::Error::InvalidCertificate(_)) { UNTRUSTED } else { HANDSHAKE };
        let kind = match &error {
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => BAD_URL,
            ureq::Error::HostNotFound => UNKNOWN_HOST,
            ureq::Error::Timeout(_) => TIMEOUT,
            ureq::Error::ConnectionFailed => CANNOT_CONNECT,
            ureq::Error::Rustls(error) => of_tls(error),
            ureq::Error::Io(error) => match (error.kind(), error.get_ref().and_then(|it| it.downcast_ref())) {
                (_, Some(error)) => of_tls(error),
                (ErrorKind::ConnectionRefused | ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable, _) => {
                    CANNOT_CONNECT
                }
                (ErrorKind::UnexpectedEof, _) => CUT_SHORT,
                (ErrorKind::TimedOut, _) => TIMEOUT,
                _ if error.to_string().contains("lookup address") => UNKNOWN_HOST,
                _ => CANNOT_RECEIVE,
            },
            _ => CANNOT_RECEIVE,
        };
        Failure::new(kind, error)
    }
}

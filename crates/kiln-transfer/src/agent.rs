//! The HTTP client, and whom it trusts.

use std::sync::Arc;

use ureq::Agent;
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::{Failure, Request, failure};

pub(crate) fn agent(request: &Request) -> Result<Agent, Failure> {
    #[expect(deprecated, reason = "the provider with post-quantum algorithms is a large C library")]
    let mut provider = rustls::crypto::ring::default_provider();
    provider.cipher_suites.retain(|suite| !request.needs_tls_1_3 || suite.tls13().is_some());
    let tls = TlsConfig::builder()
        .root_certs(authorities(request)?)
        .disable_verification(request.skips_verification)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(request.timeout)
        .timeout_connect(request.inactivity_timeout)
        .http_status_as_error(false)
        .max_redirects(30)
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .user_agent(concat!("kiln/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().into())
}

/// The chosen file's, else the system's, else Mozilla's.
fn authorities(request: &Request) -> Result<RootCerts, Failure> {
    let found = match &request.authorities {
        Some(file) => rustls_native_certs::load_certs_from_paths(Some(file), None),
        None => rustls_native_certs::load_native_certs(),
    };
    match (&request.authorities, found.certs.is_empty()) {
        (Some(file), true) => {
            Err(Failure::new(failure::BAD_AUTHORITIES, format!("{} has no certificate", file.display())))
        }
        (None, true) => Ok(RootCerts::WebPki),
        _ => Ok(found.certs.iter().map(|certificate| Certificate::from_der(certificate).to_owned()).into()),
    }
}

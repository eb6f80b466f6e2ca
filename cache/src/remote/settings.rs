//! Where a server is, and how to sign in to it.

use std::net::IpAddr;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use http::Uri;
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;

/// Hiding a shorter text would hide parts of ordinary words.
const MIN_SECRET_CHARS: usize = 6;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    /// `grpc://HOST:PORT` or `grpcs://HOST:PORT`. It has no secret, so it may be shown.
    pub url: String,
    pub instance: String,
    pub sign_in: SignIn,
    /// A certificate authority to trust instead of the system's, as PEM.
    pub authority: Option<Vec<u8>>,
    /// For one round trip, with its retries. Moving data gets more time.
    pub timeout: Duration,
    pub blob_store: BlobStore,
}

/// Where a farm keeps its inputs and outputs.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum BlobStore {
    #[default]
    Own,
    At(Box<Settings>),
    /// At that server, if the scheduler turns out to have none.
    OwnOrAt(Box<Settings>),
}

/// It has no `Debug`, so that it can't reach a log.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SignIn {
    pub token: Option<String>,
    /// `USER:PASSWORD`, for Basic authentication. It wins over the token.
    pub login: Option<String>,
    /// Each is `NAME=VALUE` or `NAME: VALUE`. One named `authorization` wins over the login.
    pub headers: Vec<String>,
    /// A certificate chain and its key, as PEM, for mutual TLS.
    pub certificate: Option<(Vec<u8>, Vec<u8>)>,
    /// The user has said that the secrets may cross a network in plain text.
    pub is_insecure: bool,
}

impl Settings {
    /// These settings for the server at `address`, which may have a login before its host and an instance name after it.
    /// The error says what is wrong.
    pub fn at(&self, address: &str) -> Result<Self, String> {
        let has_scheme = |(scheme, _): &(&str, &str)| scheme.chars().all(char::is_alphanumeric);
        let (scheme, rest) = address.trim().split_once("://").filter(has_scheme).unwrap_or(("", address));
        // A password that was not percent-encoded may have any character.
        let (login, place) = rest.rsplit_once('@').map_or((None, rest), |(login, place)| (Some(login), place));
        let place = place.split(['?', '#']).next().unwrap_or_default();
        let (host, instance) = place.split_once('/').map_or((place, ""), |(host, path)| (host, path.trim_matches('/')));
        // The library would take the default port for one that it can't read.
        let port = host.rsplit_once(':').map(|(_, port)| port).filter(|port| !port.ends_with(']'));
        if port.is_some_and(|port| port.parse::<u16>().is_err()) {
            return Err("the port in the address of a remote must be a number up to 65535".to_owned());
        }
        if !matches!(scheme, "grpc" | "grpcs") {
            let shown = if scheme.is_empty() { host.to_owned() } else { format!("{scheme}://{host}") };
            return Err(format!("`{shown}` is not the address of a remote"));
        }
        let mut settings = Self { url: format!("{scheme}://{host}"), ..self.clone() };
        if !instance.is_empty() {
            settings.instance = percent_decode_str(instance).decode_utf8_lossy().into_owned();
        }
        if let Some(login) = login {
            settings.sign_in.login = Some(percent_decode_str(login).decode_utf8_lossy().into_owned());
        }
        Ok(settings)
    }

    /// Whether nobody on the way can read what is sent to it.
    pub(super) fn is_confidential(&self) -> bool {
        let Ok(url) = self.url.parse::<Uri>() else { return false };
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback());
        url.scheme_str() == Some("grpcs") || is_loopback || host.eq_ignore_ascii_case("localhost")
    }

    /// A server's message may quote what it was sent.
    pub(super) fn hide_secrets(&self, message: &str) -> String {
        let mut secrets = self.sign_in.secrets();
        if let BlobStore::At(store) | BlobStore::OwnOrAt(store) = &self.blob_store {
            secrets.extend(store.sign_in.secrets());
        }
        secrets.retain(|secret| secret.chars().count() >= MIN_SECRET_CHARS);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.iter().fold(message.to_owned(), |message, secret| message.replace(secret, "***"))
    }
}

impl SignIn {
    /// The headers of every call. The error quotes no secret.
    pub(super) fn header_map(&self) -> Result<HeaderMap, String> {
        let mut map = HeaderMap::new();
        for (index, header) in self.headers.iter().enumerate() {
            let parse = |(name, value)| Some((HeaderName::try_from(name).ok()?, sensitive(value)?));
            let Some((name, value)) = split_header(header).and_then(parse) else {
                return Err(format!("header {} must be NAME=VALUE, in printable ASCII", index + 1));
            };
            map.append(name, value);
        }
        let basic = self.login.as_deref().map(|login| format!("Basic {}", encode_login(login)));
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        if let Some(value) = basic.or(bearer) {
            let value = sensitive(&value).ok_or("the token must be printable ASCII")?;
            map.entry(AUTHORIZATION).or_insert(value);
        }
        Ok(map)
    }

    fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::from_iter(self.token.clone());
        let mut logins = Vec::from_iter(self.login.clone());
        for (_, value) in self.headers.iter().filter_map(|header| split_header(header)) {
            // The value may start with a word such as `Bearer`.
            secrets.extend(value.split_whitespace().last().map(str::to_owned));
            let encoded = value.strip_prefix("Basic ").and_then(|encoded| BASE64.decode(encoded).ok());
            logins.extend(encoded.and_then(|bytes| String::from_utf8(bytes).ok()));
        }
        for login in logins {
            let (user, password) = login.split_once(':').unwrap_or((&login, ""));
            // A user with no password is a key.
            let secret = if password.is_empty() { user } else { password };
            secrets.extend([secret.to_owned(), encode_login(&login), login.clone()]);
        }
        secrets
    }
}

fn split_header(header: &str) -> Option<(&str, &str)> {
    header.split_once(['=', ':']).map(|(name, value)| (name.trim(), value.trim()))
}

fn encode_login(login: &str) -> String {
    if login.contains(':') { BASE64.encode(login) } else { BASE64.encode(format!("{login}:")) }
}

fn sensitive(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii())?;
    value.set_sensitive(true);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_in_an_address_becomes_basic_authentication() {
        // The example of RFC 7617.
        for address in ["grpcs://Aladdin:open%20sesame@host:1", "grpcs://Aladdin:open sesame@host:1/?key=2"] {
            let settings = Settings::default().at(address).unwrap();
            assert_eq!(settings.url, "grpcs://host:1");
            assert_eq!(settings.sign_in.header_map().unwrap()[AUTHORIZATION], "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
        }
    }

    #[test]
    fn a_password_or_a_key_is_hidden_however_it_was_given() {
        let header = SignIn {
            headers: vec![format!("authorization: Basic {}", BASE64.encode("ci:hunter2"))],
            ..SignIn::default()
        };
        let at = |address| Settings::default().at(address).unwrap();
        for settings in [
            at("grpc://hunter2@host"),
            at("grpc://hunter2:@[::1]"),
            Settings { sign_in: header, ..Settings::default() },
        ] {
            assert_eq!(settings.hide_secrets("who is hunter2?"), "who is ***?");
        }
        assert!(Settings::default().at("grpc://host:99999").is_err());
    }

    #[test]
    fn only_tls_and_loopback_are_confidential() {
        let is_confidential = |address| Settings::default().at(address).unwrap().is_confidential();
        for address in
            ["grpcs://host", "grpc://localhost:1", "grpc://127.8.0.1", "grpc://[::1]:1", "grpc://a:b@127.0.0.1/c"]
        {
            assert!(is_confidential(address), "{address}");
        }
        for address in
            ["grpc://host", "grpc://localhost.example", "grpc://192.0.2.1:1", "grpc://localhost@host/127.0.0.1"]
        {
            assert!(!is_confidential(address), "{address}");
        }
    }

    #[test]
    fn no_address_shows_its_password() {
        for address in ["grpc://ci:hun/t@er2@host", "https://ci:hunter2@host", "ci:hunter2@host", "ci:a://hunter2@host"]
        {
            let shown = Settings::default().at(address).map_or_else(|reason| reason, |settings| settings.url);
            assert!(shown.contains("host") && !shown.contains("ci:") && !shown.contains("er2"), "{shown}");
        }
    }
}

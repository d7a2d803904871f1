//! Jupyter's wire format: the connection file, and signed multipart messages.

use crate::base::{Error, Result, ensure};
use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicU64, Ordering};
use zeromq::ZmqMessage;

pub(super) const PROTOCOL_VERSION: &str = "5.3";
const DELIMITER: &[u8] = b"<IDS|MSG>";

#[derive(serde::Deserialize)]
pub(super) struct Connection {
    transport: String,
    ip: String,
    key: String,
    #[serde(default)]
    signature_scheme: String,
    pub shell_port: u16,
    pub control_port: u16,
    pub stdin_port: u16,
    pub iopub_port: u16,
    pub hb_port: u16,
}

impl Connection {
    pub fn read(path: &std::path::Path) -> Result<Self> {
        let read = || Ok::<Self, Error>(serde_json::from_slice(&std::fs::read(path)?)?);
        let connection = read().map_err(|error| {
            error.during(format!(
                "cannot read the connection file {}",
                path.display()
            ))
        })?;
        let scheme = &connection.signature_scheme;
        ensure!(
            connection.key.is_empty() || scheme == "hmac-sha256",
            "the signature scheme `{scheme}` is not supported; use hmac-sha256"
        );
        Ok(connection)
    }

    pub fn endpoint(&self, port: u16) -> String {
        match (self.transport.as_str(), self.ip.as_str()) {
            ("ipc", path) => format!("ipc://{path}-{port}"),
            (transport, "*") => format!("{transport}://0.0.0.0:{port}"),
            (transport, ip) => format!("{transport}://{ip}:{port}"),
        }
    }
}

pub(super) struct Request {
    identities: Vec<Bytes>,
    header: Json,
    pub metadata: Json,
    pub content: Json,
}

impl Request {
    pub fn kind(&self) -> &str {
        self.header["msg_type"].as_str().unwrap_or_default()
    }
}

/// Checks and makes messages with one key.
pub(super) struct Signer {
    key: Vec<u8>,
    session: String,
    sent: AtomicU64,
}

impl Signer {
    pub fn new(connection: &Connection) -> Self {
        Self {
            key: connection.key.clone().into_bytes(),
            session: format!("{:032x}", rand::random::<u128>()),
            sent: AtomicU64::new(0),
        }
    }

    /// The signature of `parts`. Returns `None` if the connection file has switched signing off
    /// with an empty key.
    fn mac(&self, parts: &[Bytes]) -> Option<Hmac<sha2::Sha256>> {
        if self.key.is_empty() {
            return None;
        }
        let mut mac = Hmac::new_from_slice(&self.key).ok()?;
        for part in parts {
            Mac::update(&mut mac, part);
        }
        Some(mac)
    }

    /// The request in a message, or nothing if it is malformed or its signature is wrong.
    pub fn open(&self, message: ZmqMessage) -> Option<Request> {
        let frames = message.into_vec();
        let split = frames.iter().position(|frame| frame == DELIMITER)?;
        let signature = frames.get(split + 1)?;
        let parts = frames.get(split + 2..split + 6)?;
        if let Some(mac) = self.mac(parts) {
            mac.verify_slice(&hex::decode(signature).ok()?).ok()?;
        }
        let header = serde_json::from_slice(&parts[0]).ok()?;
        let content = serde_json::from_slice(&parts[3]).ok()?;
        let metadata = serde_json::from_slice(&parts[2]).unwrap_or_default();
        Some(Request {
            identities: frames[..split].to_vec(),
            header,
            metadata,
            content,
        })
    }

    /// A signed message in response to `parent`. A reply is addressed to its sender, and anything
    /// else is broadcast.
    pub fn seal(&self, parent: &Request, kind: &str, content: &Json) -> ZmqMessage {
        let header = json!({
            "msg_id": format!("{}_{}", self.session, self.sent.fetch_add(1, Ordering::Relaxed)),
            "session": self.session,
            "username": "kernel",
            "msg_type": kind,
            "version": PROTOCOL_VERSION,
            "date": chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true),
        });
        let parts = [&header, &parent.header, &json!({}), content]
            .map(|part| Bytes::from(part.to_string()));
        let signature = self
            .mac(&parts)
            .map_or_else(String::new, |mac| hex::encode(mac.finalize().into_bytes()));
        let mut message = ZmqMessage::from(Bytes::from_static(DELIMITER));
        let address = if kind.ends_with("_reply") {
            parent.identities.clone()
        } else {
            vec![Bytes::from(kind.to_owned())]
        };
        for frame in address.into_iter().rev() {
            message.push_front(frame);
        }
        message.push_back(Bytes::from(signature));
        for part in parts {
            message.push_back(part);
        }
        message
    }
}

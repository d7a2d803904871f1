//! The IOPub socket, which tells every client what the kernel does.
//!
//! It is a PUB socket, which queues for each subscriber apart, so one that stops reading delays
//! nobody else. What is published before a client has subscribed never reaches it, so messages are
//! held while clients are still arriving.

use std::time::Duration;
use tokio::time::Instant;
use zeromq::{PubSocket, SocketSend, ZmqMessage};

/// After a restart the clients come back one by one, since ZeroMQ tries again every 100 to 200 ms.
const RECONNECT_TIME: Duration = Duration::from_millis(350);
/// A client subscribes just after it connects, and a PUB socket reports only the connection.
const SUBSCRIBE_TIME: Duration = Duration::from_millis(100);
/// Bounds the memory of a kernel that no client ever subscribes to.
const MAX_HELD: usize = 1000;

pub(super) struct Broadcast {
    socket: PubSocket,
    started: Instant,
    /// When the latest client will have subscribed, once one has connected.
    ready: Option<Instant>,
    held: Vec<ZmqMessage>,
}

impl Broadcast {
    pub fn new(socket: PubSocket) -> Self {
        Self {
            socket,
            started: Instant::now(),
            ready: None,
            held: Vec::new(),
        }
    }

    pub fn client_connected(&mut self) {
        self.ready = Some((Instant::now() + SUBSCRIBE_TIME).max(self.started + RECONNECT_TIME));
    }

    pub async fn publish(&mut self, message: ZmqMessage) {
        if self.ready.is_some() || self.held.len() < MAX_HELD {
            self.held.push(message);
        }
        if self.ready.is_some_and(|ready| ready <= Instant::now()) {
            self.release().await;
        }
    }

    /// Waits until there are held messages that should be released.
    pub async fn due(&self) {
        match self.ready {
            Some(ready) if !self.held.is_empty() => tokio::time::sleep_until(ready).await,
            _ => std::future::pending().await,
        }
    }

    pub async fn release(&mut self) {
        for message in self.held.drain(..) {
            // A PUB socket deals with a client that has gone by itself.
            let _ = self.socket.send(message).await;
        }
    }
}

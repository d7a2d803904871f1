//! The Jupyter kernel. This thread serves the sockets, so heartbeats and interrupts are answered
//! while another thread runs the cells.

mod broadcast;
mod history;
mod install;
mod output_area;
mod shell;
mod wire;

pub(super) use install::install;

use super::interrupt;
use crate::base::{Error, Result};
use crate::session::{Author, Session};
use broadcast::Broadcast;
use serde_json::{Value as Json, json};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use wire::{Connection, Request, Signer};
use zeromq::{
    PubSocket, RepSocket, RouterSocket, Socket, SocketEvent, SocketRecv, SocketSend, ZmqMessage,
};

/// At shutdown the running cell has a second to stop, since Jupyter soon kills a slow kernel.
const SHUTDOWN_POLLS: usize = 40;
const SHUTDOWN_POLL: Duration = Duration::from_millis(25);

#[derive(Clone, Copy)]
enum Channel {
    Shell,
    Control,
    Broadcast,
}

/// One queue for everything sent, which keeps it in order. `None` ends the kernel.
#[derive(Clone)]
struct Outbox {
    signer: Arc<Signer>,
    queue: UnboundedSender<Option<(Channel, ZmqMessage)>>,
}

impl Outbox {
    fn publish(&self, parent: &Request, kind: &str, content: &Json) {
        let _ = self.queue.send(Some((
            Channel::Broadcast,
            self.signer.seal(parent, kind, content),
        )));
    }

    fn reply(&self, channel: Channel, request: &Request, content: &Json) {
        let kind = request.kind().replace("_request", "_reply");
        let _ = self
            .queue
            .send(Some((channel, self.signer.seal(request, &kind, content))));
    }

    /// Says that the kernel is busy, sends the reply that `answer` makes, if any, and says that it
    /// is idle.
    fn serve(&self, channel: Channel, request: &Request, answer: impl FnOnce() -> Option<Json>) {
        // An interrupt and a shutdown go without a status. Jupyter's manager numbers its messages
        // as its client does, so after a restart the client would take their "idle" for the end of
        // its next cell, and miss the output.
        match request.kind() {
            "interrupt_request" => {
                interrupt::stop();
                self.reply(channel, request, &json!({"status": "ok"}));
            }
            "shutdown_request" => {
                self.reply(
                    channel,
                    request,
                    &json!({"status": "ok", "restart": request.content["restart"] == true}),
                );
                let _ = self.queue.send(None);
            }
            kind => {
                self.publish(request, "status", &json!({"execution_state": "busy"}));
                let reply = if kind == "kernel_info_request" {
                    Some(shell::kernel_info())
                } else {
                    answer()
                };
                if let Some(reply) = reply {
                    self.reply(channel, request, &reply);
                }
                self.publish(request, "status", &json!({"execution_state": "idle"}));
            }
        }
    }
}

async fn bound<S: Socket>(connection: &Connection, port: u16) -> Result<S> {
    let mut socket = S::new();
    let endpoint = connection.endpoint(port);
    socket
        .bind(&endpoint)
        .await
        .map_err(|error| Error::new(format!("cannot listen on {endpoint}: {error}")))?;
    Ok(socket)
}

/// The process that started this one, where the system tells.
fn parent() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    0
}

async fn serve_sockets(connection: Connection, session: Session) -> Result<()> {
    let mut iopub: PubSocket = bound(&connection, connection.iopub_port).await?;
    let mut subscribers = iopub.monitor();
    let mut broadcast = Broadcast::new(iopub);
    let mut shell: RouterSocket = bound(&connection, connection.shell_port).await?;
    let mut control: RouterSocket = bound(&connection, connection.control_port).await?;
    let mut heartbeat: RepSocket = bound(&connection, connection.hb_port).await?;
    let _stdin: RouterSocket = bound(&connection, connection.stdin_port).await?;

    let ((queue, mut outgoing), (requests, inbox)) = (unbounded_channel(), mpsc::channel());
    let outbox = Outbox {
        signer: Arc::new(Signer::new(&connection)),
        queue,
    };
    let cells = shell::Shell::new(session, outbox.clone());
    let cells = std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || cells.run(&inbox))?;
    let mut watch = tokio::time::interval(Duration::from_secs(1));
    // Jupyter sets this when it wants the kernel to end with it.
    let owner = std::env::var_os("JPY_PARENT_PID").map(|_| parent());
    let open = |message: Option<ZmqMessage>| outbox.signer.open(message?);
    // A failed send or receive concerns one client that has gone, so the kernel carries on.
    loop {
        tokio::select! {
            next = outgoing.recv() => match next.flatten() {
                Some((Channel::Shell, message)) => drop(shell.send(message).await),
                Some((Channel::Control, message)) => drop(control.send(message).await),
                Some((Channel::Broadcast, message)) => broadcast.publish(message).await,
                None => break,
            },
            Ok(event) = subscribers.recv() => if matches!(event, SocketEvent::Accepted(..)) {
                broadcast.client_connected();
            },
            () = broadcast.due() => broadcast.release().await,
            message = shell.recv() => if let Some(request) = open(message.ok()) {
                let _ = requests.send(request);
            },
            message = control.recv() => if let Some(request) = open(message.ok()) {
                outbox.serve(Channel::Control, &request, || None);
            },
            ping = heartbeat.recv() => if let Ok(ping) = ping {
                let _ = heartbeat.send(ping).await;
            },
            _ = watch.tick() => if owner.is_some_and(|owner| owner != parent()) {
                break;
            },
        }
    }
    // The running cell gets a moment to stop and tidy up, and the last messages get one to leave.
    drop(requests);
    broadcast.release().await;
    for _ in 0..SHUTDOWN_POLLS {
        interrupt::stop();
        tokio::time::sleep(SHUTDOWN_POLL).await;
        if cells.is_finished() {
            break;
        }
    }
    Ok(())
}

/// The notebook that Jupyter started this kernel for. Its path may start from the server's root,
/// but the kernel runs in the notebook's own folder.
fn notebook() -> Option<Author> {
    let path = PathBuf::from(std::env::var_os("JPY_SESSION_NAME")?);
    let path = if path.is_absolute() {
        path
    } else {
        path.file_name()?.into()
    };
    Some(Author::of_file(&path)).filter(|author| matches!(author, Author::Notebook(_)))
}

/// Serves `session` where the connection file says, until a client shuts the kernel down.
pub(super) fn run(connection_file: &Path, mut session: Session) -> Result<()> {
    session.set_author(notebook().unwrap_or(Author::Notebook(None)));
    interrupt::listen();
    let connection = Connection::read(connection_file)?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(serve_sockets(connection, session))
}

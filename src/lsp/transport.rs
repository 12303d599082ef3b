//! Messages in and out. lsp-server's own `Connection` hands over one message at a time, which hides a burst, and it
//! ends at the first message that it cannot read.

use std::collections::VecDeque;
use std::io::{self, BufReader, ErrorKind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use lsp_server::{Message, Notification};

/// As much as a pipe holds, so that one read takes all that the editor has written.
const BUFFER_BYTES: usize = 1 << 20;

pub enum Event {
    Message(Message),
    Quiet,
    Closed,
}

pub struct Inbox {
    batches: Receiver<Vec<Message>>,
    unread: VecDeque<Message>,
}

impl Inbox {
    /// A thread keeps reading, so that the editor never blocks on a check.
    pub fn open() -> io::Result<Inbox> {
        let (sender, batches) = mpsc::channel();
        std::thread::Builder::new().spawn(move || read_batches(&sender))?;
        Ok(Inbox { batches, unread: VecDeque::new() })
    }

    pub fn next(&mut self, patience: Duration) -> Event {
        loop {
            if let Some(message) = self.unread.pop_front() {
                return Event::Message(message);
            }
            match self.batches.recv_timeout(patience) {
                Ok(batch) => self.unread = batch.into(),
                Err(RecvTimeoutError::Timeout) => return Event::Quiet,
                Err(RecvTimeoutError::Disconnected) => return Event::Closed,
            }
        }
    }
}

/// Messages that arrived together stay together, however the threads are scheduled.
fn read_batches(batches: &Sender<Vec<Message>>) {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock());
    let mut batch = Vec::new();
    loop {
        match Message::read(&mut input) {
            Ok(Some(message)) => batch.push(message),
            Err(error) if error.kind() == ErrorKind::InvalidData => log("a malformed message was skipped".to_owned()),
            Ok(None) | Err(_) => return drop(batches.send(batch)),
        }
        if input.buffer().is_empty() && batches.send(std::mem::take(&mut batch)).is_err() {
            return;
        }
    }
}

/// An editor that has gone also closes our input, which is what ends the server.
pub fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

pub fn notify<N: lsp_types::notification::Notification>(params: N::Params) {
    send(Notification::new(N::METHOD.to_owned(), params));
}

pub fn log(message: String) {
    let params = lsp_types::LogMessageParams { typ: lsp_types::MessageType::WARNING, message };
    notify::<lsp_types::notification::LogMessage>(params);
}

//! The editor's side of the Language Server Protocol, for the benchmark and the tests of `llrl lsp`.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Only there to end a hang.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Client {
    server: Child,
    incoming: Receiver<Result<Value>>,
    /// What arrived while something else was awaited.
    pub unread: Vec<Value>,
    serial: u64,
}

/// Fails on any byte that is not part of a message. `None` at the end of the stream.
fn read_message(stream: &mut impl BufRead) -> Result<Option<Value>> {
    let mut header = String::new();
    if stream.read_line(&mut header)? == 0 {
        return Ok(None);
    }
    stream.read_line(&mut header)?;
    let length = header.strip_prefix("Content-Length: ");
    let length = length.and_then(|rest| rest.strip_suffix("\r\n\r\n"));
    let length = length.with_context(|| format!("{header:?} is no header"))?;
    let mut body = vec![0; length.parse()?];
    stream.read_exact(&mut body)?;
    Ok(Some(serde_json::from_slice(&body)?))
}

pub fn frame(body: &[u8]) -> Vec<u8> {
    let header = format!("Content-Length: {}\r\n\r\n", body.len());
    [header.as_bytes(), body].concat()
}

/// The position that follows the text `before`.
pub fn position_after(before: &str) -> Value {
    let line = before.rsplit('\n').next().unwrap_or_default();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

impl Client {
    pub fn start(command: &mut Command) -> Result<Client> {
        let mut server = (command.stdin(Stdio::piped()).stdout(Stdio::piped()))
            .spawn()
            .context("cannot start the language server")?;
        let mut stream = BufReader::new(server.stdout.take().expect("it is piped"));
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            let mut messages = std::iter::from_fn(|| read_message(&mut stream).transpose());
            _ = messages.try_for_each(|message| sender.send(message));
        });
        Ok(Client {
            server,
            incoming,
            unread: Vec::new(),
            serial: 0,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let input = self.server.stdin.as_mut().expect("it is piped");
        Ok(input.write_all(bytes)?)
    }

    pub fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        let message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        self.write(&frame(message.to_string().as_bytes()))
    }

    /// Gives the id of the request.
    pub fn ask(&mut self, method: &str, params: Value) -> Result<u64> {
        self.serial += 1;
        let id = self.serial;
        let message = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.write(&frame(message.to_string().as_bytes()))?;
        Ok(id)
    }

    /// Takes the earliest message that is `wanted`.
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            if let Some(index) = self.unread.iter().position(&wanted) {
                return Ok(self.unread.remove(index));
            }
            let message = self.incoming.recv_timeout(PATIENCE);
            self.unread.push(message.context("the server is silent")??);
        }
    }

    /// Gives the result, and fails on an error.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.ask(method, params)?;
        let mut response = self.receive(|message| message["id"] == id)?;
        ensure!(response.get("result").is_some(), "{method}: {response}");
        Ok(response["result"].take())
    }

    pub fn initialize(&mut self, params: Value) -> Result<Value> {
        let result = self.request("initialize", params)?;
        self.notify("initialized", json!({}))?;
        Ok(result)
    }

    /// Gives the version of the text, as does `change`.
    pub fn open(&mut self, uri: &str, text: &str) -> Result<u64> {
        self.serial += 1;
        let version = self.serial;
        let document =
            json!({ "uri": uri, "languageId": "llrl", "version": version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
        Ok(version)
    }

    pub fn change(&mut self, uri: &str, text: &str) -> Result<u64> {
        self.serial += 1;
        let document = json!({ "uri": uri, "version": self.serial });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", params)?;
        Ok(self.serial)
    }

    /// The next diagnostics that are published for this version.
    pub fn diagnostics(&mut self, version: u64) -> Result<Vec<Value>> {
        let mut message = self.receive(|message| message["params"]["version"] == version)?;
        Ok(serde_json::from_value(
            message["params"]["diagnostics"].take(),
        )?)
    }

    /// Closes the server's input, reads its output to the end, and gives its exit status.
    pub fn finish(&mut self) -> Result<Option<i32>> {
        drop(self.server.stdin.take());
        loop {
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(message) => self.unread.push(message?),
                Err(RecvTimeoutError::Disconnected) => return Ok(self.server.wait()?.code()),
                Err(RecvTimeoutError::Timeout) => bail!("the server does not end"),
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

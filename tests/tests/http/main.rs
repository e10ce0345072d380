//! `std/http` and `examples/kv-server`, on the loopback interface.
//!
//! No test depends on how fast the machine is. The server's timeouts are very long, except where a
//! test waits for one, and a test that needs the server to be in some state waits for a sign of it.

mod client;
mod kv_server;
mod limits;
mod protocol;
mod stopping;

use llrl_tests::{Run, Scratch, TIME_LIMIT, llrl, root};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

/// Builds a program of the tree, where it outlasts the test that first needed it.
fn build(name: &str, package: &str, source: &str, flags: &[&str]) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("http-{name}"));
    let scratch = Scratch::default();
    let mut command = scratch.command(llrl().path);
    command.current_dir(root().join(package)).args(flags);
    Run::of(
        command
            .args(["--deny-warnings", source, "-o"])
            .arg(&program),
    )
    .succeeds();
    program
}

static SERVER: LazyLock<PathBuf> =
    LazyLock::new(|| build("server", "tests/tests/http", "server.llrl", &[]));

/// A process that listens. It is killed when it is dropped.
struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
    address: String,
}

impl Server {
    /// Starts `server.llrl` with these options.
    fn start(options: &[&str]) -> Server {
        Server::of(Command::new(&*SERVER).args(options))
    }

    /// The same, under a limit that `ulimit` sets.
    fn start_limited(limit: &str, options: &[&str]) -> Server {
        let script = format!("ulimit {limit} && exec \"$0\" \"$@\"");
        let mut command = Command::new("sh");
        Server::of(command.args(["-c", &script]).arg(&*SERVER).args(options))
    }

    /// Starts a command that prints `listening on ADDRESS`.
    fn of(command: &mut Command) -> Server {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let address = String::new();
        let mut server = Server {
            child,
            output,
            address,
        };
        match server.next_line().strip_prefix("listening on ") {
            Some(address) => server.address = address.to_owned(),
            None => panic!("the server did not start: {:?}", server.wait()),
        }
        server
    }

    fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    fn connect(&self) -> Peer {
        Peer::of(TcpStream::connect(&self.address).unwrap())
    }

    /// Sends the bytes on a new connection.
    fn send(&self, bytes: impl AsRef<[u8]>) -> Peer {
        let mut peer = self.connect();
        peer.send(bytes);
        peer
    }

    /// Runs curl, in whose arguments a word that starts with `/` is a path on the server.
    fn curl(&self, words: &[&str]) -> Run {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--show-error", "--globoff"]);
        curl.args(["--noproxy", "*"]);
        for &word in words {
            match word.starts_with('/') {
                true => curl.arg(self.url(word)),
                false => curl.arg(word),
            };
        }
        Run::of(&mut curl)
    }

    fn signal(&self, number: i32) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, number) }, 0);
    }

    /// The exit status and the standard error.
    fn wait(&mut self) -> (Option<i32>, String) {
        let mut errors = String::new();
        let mut pipe = self.child.stderr.take().unwrap();
        pipe.read_to_string(&mut errors).unwrap();
        (self.child.wait().unwrap().code(), errors)
    }

    /// Asserts that SIGTERM ends it with status 0, and gives its standard error.
    fn stop(mut self) -> String {
        self.signal(libc::SIGTERM);
        let (status, errors) = self.wait();
        assert_eq!(status, Some(0), "{errors}");
        errors
    }

    /// A number from `/proc/PID/status`.
    fn statistic(&self, name: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// One end of a connection, for bytes that curl would not send.
struct Peer(BufReader<TcpStream>);

impl Peer {
    fn of(stream: TcpStream) -> Peer {
        stream.set_read_timeout(Some(TIME_LIMIT)).unwrap();
        stream.set_nodelay(true).unwrap();
        Peer(BufReader::new(stream))
    }

    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// The lines up to the empty one, but for `Date`.
    fn head(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            let mut line = String::new();
            assert_ne!(self.0.read_line(&mut line).unwrap(), 0, "after {head:?}");
            if !line.starts_with("Date: ") {
                head += &line;
            }
        }
        head
    }

    /// The status and the body of a response that states its length.
    fn response(&mut self) -> (u16, String) {
        let head = self.head();
        let length = head
            .lines()
            .find_map(|it| it.strip_prefix("Content-Length: "));
        let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        (status, String::from_utf8(body).unwrap())
    }

    /// All that comes until the other end closes.
    fn rest(&mut self) -> String {
        let mut rest = String::new();
        self.0.read_to_string(&mut rest).unwrap();
        rest
    }
}

fn get(path: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: h\r\n\r\n")
}

/// The head of a `PUT` with more header lines.
fn put(path: &str, headers: &str) -> String {
    format!("PUT {path} HTTP/1.1\r\nHost: h\r\n{headers}\r\n\r\n")
}

fn ok(body: &str) -> (u16, String) {
    (200, body.to_owned())
}

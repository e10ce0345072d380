//! Requests a second under `wrk`, for a small JSON reply: `std/http` beside Go's `net/http`, and
//! beside itself with idle connections.

use super::builds::median;
use crate::progress::Progress;
use crate::{Outcome, process};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use xshell::{Shell, cmd};

const ROUNDS: usize = 5;
const LOAD: [&str; 3] = ["--threads=1", "--connections=64", "--duration=2s"];
const IDLE_CONNECTIONS: usize = 1000;
const REPLY: &[u8] = br#"{"message":"Hello, World!"}"#;

/// A program that prints its address and serves. It is killed when it is dropped.
struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(program: &Path) -> Result<Server> {
        let child = Command::new(program).stdout(Stdio::piped()).spawn()?;
        let address = String::new();
        let mut server = Server { child, address };
        let output = server.child.stdout.take().expect("it is piped");
        let line = BufReader::new(output).lines().next();
        server.address = line.context("the server did not start")??;
        Ok(server)
    }

    /// The time that its threads have spent on a processor, also in the kernel.
    fn cpu_seconds(&self) -> Result<f64> {
        const TICKS_IN_A_SECOND: f64 = 100.0;
        let line = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let user_and_system = line.split(' ').skip(13).take(2);
        let ticks = user_and_system.map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>()? / TICKS_IN_A_SECOND)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Fails unless the connection is open and gives the right reply.
fn check_reply(mut connection: &TcpStream) -> Result<()> {
    connection.set_read_timeout(Some(Duration::from_secs(10)))?;
    connection.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
    let (mut response, mut buffer) = (Vec::new(), [0; 1024]);
    while !response.ends_with(REPLY) {
        let count = connection.read(&mut buffer).context("the reply is wrong")?;
        ensure!(count > 0, "the server closed a connection");
        response.extend(&buffer[..count]);
    }
    Ok(())
}

/// Requests a second, and the server's CPU time for each in microseconds.
fn measure(program: &Path, idle_connections: usize) -> Result<(f64, f64)> {
    let server = Server::start(program)?;
    let connect = || TcpStream::connect(&server.address);
    check_reply(&connect()?)?;
    let idle = (0..idle_connections).map(|_| connect());
    let idle = idle.collect::<Result<Vec<_>, _>>()?;
    idle.iter().try_for_each(check_reply)?;
    let before = server.cpu_seconds()?;
    let url = format!("http://{}/", server.address);
    let report = String::from_utf8(process::succeed(Command::new("wrk").args(LOAD).arg(url))?)?;
    let cpu_seconds = server.cpu_seconds()? - before;
    idle.iter().try_for_each(check_reply)?;
    let has_failures = report.contains("Socket errors") || report.contains("Non-2xx");
    ensure!(!has_failures, "some requests failed:\n{report}");
    let number_in_line = |mark: &str| {
        let line = report.lines().find(|line| line.contains(mark));
        let number = line.and_then(|it| it.split(' ').find_map(|it| it.parse::<f64>().ok()));
        number.with_context(|| format!("wrk did not report {mark:?}:\n{report}"))
    };
    let microseconds = cpu_seconds * 1e6 / number_in_line(" requests in ")?;
    Ok((number_in_line("Requests/sec:")?, microseconds))
}

/// The usual soft limit of 1,024 descriptors is too low, here and in the servers that inherit it.
fn raise_descriptor_limit() {
    // SAFETY: zeros are a valid `rlimit`, and both calls are given a pointer to one.
    unsafe {
        let mut limit: libc::rlimit = std::mem::zeroed();
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

pub fn servers(compiler: &Path) -> Result<Outcome> {
    let _progress = Progress::start("measuring HTTP servers");
    let sh = Shell::new()?;
    // It has no option with which it succeeds without a server.
    if cmd!(sh, "wrk --version")
        .quiet()
        .ignore_status()
        .output()
        .is_err()
    {
        return Ok(Outcome {
            success: true,
            text: "http: not measured, since wrk is not installed\n".into(),
            json: json!(null),
        });
    }
    let scratch = sh.create_temp_dir()?;
    sh.change_dir(scratch.path());
    sh.write_file("server.llrl", include_str!("server.llrl"))?;
    cmd!(sh, "{compiler} --no-cache -O -o llrl server.llrl")
        .quiet()
        .run()?;
    let mut rows = vec![
        ("llrl", "llrl", 0),
        ("llrl, 1,000 idle", "llrl", IDLE_CONNECTIONS),
    ];
    if process::first_line(Command::new("go").arg("version")).is_some() {
        sh.write_file("server.go", include_str!("server.go"))?;
        cmd!(sh, "go build -o go server.go").quiet().run()?;
        rows.push(("Go", "go", 0));
    }
    raise_descriptor_limit();
    // The rows take turns, so that a slow spell of the machine falls on all.
    let mut samples = vec![Vec::new(); rows.len()];
    for _ in 0..ROUNDS {
        for ((_, program, idle), samples) in rows.iter().zip(&mut samples) {
            samples.push(measure(&scratch.path().join(program), *idle)?);
        }
    }
    let mut text = format!(
        "{:24} {:>10} {:>12}\n",
        "http", "requests/s", "CPU for each"
    );
    let (mut json, mut rates) = (json!({}), Vec::new());
    for ((name, ..), samples) in rows.iter().zip(samples) {
        let (rate, microseconds) = samples.into_iter().unzip();
        let (rate, microseconds) = (median(rate), median(microseconds));
        text += &format!("{name:24} {rate:10.0} {microseconds:9.1} µs\n");
        json[name] = json!({ "requests_a_second": rate, "cpu_microseconds": microseconds });
        rates.push(rate);
    }
    let mut ratios = vec![("idle over none", "idle_over_none", rates[1] / rates[0])];
    ratios.extend(
        rates
            .get(2)
            .map(|go| ("llrl over Go", "over_go", rates[0] / go)),
    );
    for (name, key, ratio) in ratios {
        text += &format!("{name:24} {ratio:10.2}\n");
        json[key] = json!(ratio);
    }
    Ok(Outcome {
        success: true,
        text,
        json,
    })
}

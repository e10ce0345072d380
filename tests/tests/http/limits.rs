//! Clients that are slow, many or greedy, and handlers that block.

use super::*;
use std::time::Duration;

#[test]
fn blocked_handlers_stall_no_other_client() {
    let mut server = Server::start(&[]);
    let blocked: Vec<_> = (0..40).map(|_| server.send(get("/block"))).collect();
    for _ in &blocked {
        assert_eq!(server.next_line(), "blocked");
    }
    assert_eq!(server.send(get("/")).response(), ok("hello"));
}

#[test]
fn connections_that_wait_hold_no_thread() {
    let server = Server::start(&[]);
    let waiting: Vec<_> = (0..300)
        .map(|_| server.send("GET / HTTP/1.1\r\nHo"))
        .collect();
    assert_eq!(server.send(get("/")).response(), ok("hello"));
    assert!(server.statistic("Threads") < 100);
    for mut peer in waiting {
        peer.send("st: h\r\n\r\n");
        assert_eq!(peer.response(), ok("hello"));
    }
}

#[test]
fn a_request_that_trickles_in_is_refused() {
    let (head, body) = ("GET / HTTP/1.1\r\nX: ", put("/", "Content-Length: 99999"));
    for (timeout, start) in [("head", head), ("transfer", &body)] {
        let server = Server::start(&["--short", timeout]);
        let trickle = |_| {
            let mut peer = server.send(start);
            let mut writer = peer.0.get_ref().try_clone().unwrap();
            std::thread::spawn(move || {
                while writer.write_all(b"x").is_ok() {
                    std::thread::sleep(Duration::from_millis(50));
                }
            });
            let mut response = String::new();
            _ = peer.0.read_to_string(&mut response);
            response.starts_with("HTTP/1.1 408 ")
        };
        // On a busy machine, even the first byte may be too late. Then there is no response.
        assert!((0..5).any(trickle), "{timeout}");
    }
}

#[test]
fn a_silent_connection_is_closed() {
    assert_eq!(Server::start(&["--short", "head"]).connect().rest(), "");
    let server = Server::start(&["--short", "idle"]);
    let mut peer = server.send(get("/"));
    assert_eq!((peer.response(), peer.rest()), (ok("hello"), String::new()));
}

#[test]
fn a_client_that_takes_no_output_is_dropped() {
    let mut server = Server::start(&["--short", "transfer"]);
    let (mut large, _endless) = (
        server.send(get("/large").repeat(9)),
        server.send(get("/endless")),
    );
    assert_eq!(server.next_line(), "the stream has ended");
    // A stop waits for the output.
    server.stop();
    let mut received = Vec::new();
    _ = large.0.read_to_end(&mut received);
    assert!(received.len() < 8_000_000);
}

#[test]
fn a_connection_beyond_the_limit_is_told_so() {
    let server = Server::start(&["--connections", "2"]);
    let mut served = [server.send(get("/")), server.send(get("/"))];
    assert_eq!(
        served.each_mut().map(Peer::response),
        [ok("hello"), ok("hello")]
    );
    let (status, body) = server.send(get("/")).response();
    assert!(
        status == 503 && body.contains("too many connections"),
        "{body}"
    );
    drop(served);
    assert!((0..10_000).any(|_| server.send(get("/")).response().0 == 200));
}

/// Each refused client stays connected, so that one is always there when the next comes.
#[test]
fn refused_connections_do_not_keep_others_out() {
    let server = Server::start(&["--connections", "1"]);
    let mut served = server.send(get("/"));
    assert_eq!(served.response(), ok("hello"));
    let mut latest = server.send(get("/"));
    assert_eq!(latest.response().0, 503);
    drop(served);
    assert!((0..10_000).any(|_| {
        let mut next = server.send(get("/"));
        let (status, _) = next.response();
        latest = next;
        status == 200
    }));
}

#[test]
fn a_refusal_reaches_a_client_that_is_still_sending() {
    let server = Server::start(&[]);
    let mut peer = server.send(put("/", "Content-Length: 9000000") + &"x".repeat(9_000_000));
    assert_eq!(peer.response().0, 413);
}

/// The clients offer 800 MB, and each keeps back its last byte.
#[test]
fn unfinished_uploads_stay_within_a_cap_on_memory() {
    let server = Server::start_limited("-d 600000", &[]);
    let upload = put("/length", "Content-Length: 8000001") + &"x".repeat(8_000_000);
    let start = |_| {
        let mut peer = server.connect();
        // After a refusal, the server reads on for only so long.
        _ = peer.0.get_mut().write_all(upload.as_bytes());
        peer
    };
    let peers: Vec<_> = (0..100).map(start).collect();
    assert_eq!(server.send(get("/")).response(), ok("hello"));
    assert!(server.statistic("VmHWM") < 250_000);
    let finish = |mut peer: Peer| {
        _ = peer.0.get_mut().write_all(b"x");
        peer.response()
    };
    let (taken, refused): (Vec<_>, Vec<_>) = peers
        .into_iter()
        .map(finish)
        .partition(|it| *it == ok("8000001"));
    assert!((1..20).contains(&taken.len()) && refused.iter().all(|it| it.0 == 503));
    assert_eq!(server.send(upload + "x").response(), ok("8000001"));
    assert_eq!(server.stop(), "");
}

#[test]
fn responses_beyond_the_budget_are_still_sent_whole() {
    let server = Server::start(&[]);
    let mut peers: Vec<_> = (0..12).map(|_| server.send(get("/large"))).collect();
    for peer in &mut peers {
        peer.0.fill_buf().unwrap();
    }
    assert!(
        peers
            .iter_mut()
            .all(|it| it.response().1.len() == 8_000_000)
    );
}

#[test]
fn without_descriptors_it_waits_and_then_goes_on() {
    let server = Server::start_limited("-n 32", &[]);
    let mut peers: Vec<_> = (0..60).map(|_| server.send(get("/"))).collect();
    assert_eq!(peers[0].response(), ok("hello"));
    // The user and the system time, in hundredths of a second.
    let cpu_time = || -> u64 {
        let line = std::fs::read_to_string(format!("/proc/{}/stat", server.child.id())).unwrap();
        let times = line.split(' ').skip(13).take(2);
        times.map(|it| it.parse::<u64>().unwrap()).sum()
    };
    let before = cpu_time();
    std::thread::sleep(Duration::from_secs(1));
    assert!(cpu_time() - before < 15, "it spins");
    for mut peer in peers.into_iter().skip(1) {
        assert_eq!(peer.response(), ok("hello"));
    }
}

//! `examples/kv-server`.

use super::*;

static KV_SERVER: LazyLock<PathBuf> =
    LazyLock::new(|| build("kv-server", "examples/kv-server", "main.llrl", &[]));

fn start(scratch: &Scratch) -> Server {
    let mut command = scratch.command(&*KV_SERVER);
    Server::of(command.args(["--port", "0", "--data", "new/data"]))
}

#[test]
fn it_stores_json_and_refuses_all_else() {
    let scratch = Scratch::default();
    let server = start(&scratch);
    assert!(server.address.starts_with("127.0.0.1:"));
    let curl = |words: &[&str]| {
        let words = [&["--path-as-is", "--write-out", "%{http_code}"], words].concat();
        server.curl(&words).succeeds().to_owned()
    };
    let store = |path, value| curl(&["--request", "PUT", "--data-binary", value, path]);
    assert_eq!(curl(&["/a"]), "no such key\n404");
    assert_eq!(store("/a", "[1]"), "201");
    assert_eq!(store("/a", "{\"é\": 1.50}"), "204");
    assert_eq!(
        store("/a", "[1,]"),
        "the body is not JSON: line 1, column 4: expected a value, found `]`\n400"
    );
    assert_eq!(curl(&["/%61"]), "{\"é\": 1.50}200");
    assert!(curl(&["--request", "DELETE", "/a"]).ends_with("405"));
    let long = format!("/{}", "k".repeat(5000));
    for (path, status) in [
        ("/../b", "400"),
        ("/..%2Fb", "400"),
        ("/", "404"),
        ("/b/c", "201"),
        ("/.", "201"),
        (&long, "201"),
    ] {
        assert!(store(path, "1").ends_with(status), "{path}");
    }
    assert_eq!(server.stop(), "");
    let count = |folder| scratch.path(folder).read_dir().unwrap().count();
    assert_eq!(["", "new", "new/data"].map(count), [1, 1, 4]);
}

#[test]
fn the_refusal_of_a_head_request_has_no_body() {
    let scratch = Scratch::default();
    let server = start(&scratch);
    let response = server.send("HEAD /../a HTTP/1.1\r\nHost: h\r\n\r\n").rest();
    assert!(response.starts_with("HTTP/1.1 400 "), "{response}");
    assert!(response.ends_with("\r\n\r\n"), "{response}");
}

#[test]
fn large_values_that_come_at_once_do_not_multiply_its_memory() {
    let scratch = Scratch::default();
    let server = start(&scratch);
    let value = format!("[{}0]", "0,".repeat(500_000));
    let request = put("/a", &format!("Content-Length: {}", value.len())) + &value;
    for mut peer in [(); 24].map(|()| server.send(&request)) {
        assert!(matches!(peer.response().0, 201 | 204));
    }
    let peak = server.statistic("VmHWM");
    assert!(peak < 220_000, "{peak} KiB");
}

#[test]
fn of_clients_that_store_a_new_key_at_once_one_creates_it() {
    let scratch = Scratch::default();
    let server = start(&scratch);
    let mut peers = [(); 4].map(|()| server.connect());
    for key in 0..20 {
        for peer in &mut peers {
            peer.send(put(&format!("/{key}"), "Content-Length: 1") + "1");
        }
        let mut statuses = peers.each_mut().map(|peer| peer.response().0);
        statuses.sort();
        assert_eq!(statuses, [201, 204, 204, 204]);
    }
}

#[test]
fn what_it_has_acknowledged_survives_kill_9() {
    let scratch = Scratch::default();
    let value = |round: usize| format!("[{round},\"{}\"]", "x".repeat(20_000));
    let server = start(&scratch);
    // Each client writes its key again and again, until the server is gone.
    let write = |key: usize, mut peer: Peer| {
        let stores = |round: &usize| {
            if (key, *round) == (0, 10) {
                server.signal(libc::SIGKILL);
            }
            let length = format!("Content-Length: {}", value(*round).len());
            let request = put(&format!("/{key}"), &length) + &value(*round);
            peer.0.get_mut().write_all(request.as_bytes()).is_ok()
                && peer.0.fill_buf().is_ok_and(|it| !it.is_empty())
                && matches!(peer.response().0, 201 | 204)
        };
        (0..).take_while(stores).last()
    };
    let peers = [0, 1, 2, 3].map(|key| (key, server.connect()));
    let acknowledged = std::thread::scope(|scope| {
        let writers = peers.map(|(key, peer)| scope.spawn(move || write(key, peer)));
        writers.map(|writer| writer.join().unwrap())
    });
    assert!(acknowledged[0] >= Some(9));
    let draft = scratch.path("new/data/.llrl-1-0.tmp");
    std::fs::write(&draft, "[").unwrap();
    let server = start(&scratch);
    assert!(!draft.exists());
    for (key, round) in acknowledged.into_iter().enumerate() {
        let Some(round) = round else { continue };
        let (_, found) = server.send(get(&format!("/{key}"))).response();
        assert!(
            found == value(round) || found == value(round + 1),
            "{found:.20}"
        );
    }
}

#[test]
fn it_says_why_it_cannot_start() {
    let scratch = Scratch::with(&[("file", "")]);
    let run = |port, data| {
        Run::of(
            scratch
                .command(&*KV_SERVER)
                .args(["--port", port, "--data", data]),
        )
    };
    run("0", "file").fails(1, "opening file: Not a directory");
    run("65536", "data").fails(2, "--port");
    let first = start(&scratch);
    let port = first.address.split_once(':').unwrap().1;
    run(port, "data").fails(1, "Addr in use");
}

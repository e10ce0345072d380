//! A REPL that is spoken to while it runs, through pipes or at a terminal.

use crate::repl;
use llrl_tests::{Scratch, TIME_LIMIT};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A running REPL, with its output and its errors in one stream.
struct Dialogue {
    child: Child,
    keys: Option<File>,
    chunks: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Dialogue {
    fn start(mut command: Command, ours: [OwnedFd; 2], theirs: [OwnedFd; 2]) -> Dialogue {
        let ([keys, screen], [input, output]) = (ours, theirs);
        let errors = output.try_clone().unwrap();
        command.stdin(input).stdout(output).stderr(errors);
        let (sender, chunks) = mpsc::channel();
        std::thread::spawn(move || {
            let (mut screen, mut block) = (File::from(screen), [0; 4096]);
            while let Ok(count @ 1..) = screen.read(&mut block) {
                _ = sender.send(block[..count].to_vec());
            }
        });
        Dialogue {
            child: command.spawn().unwrap(),
            keys: Some(keys.into()),
            chunks,
            unread: Vec::new(),
        }
    }

    fn through_pipes(scratch: &Scratch) -> Dialogue {
        let (input, keys) = std::io::pipe().unwrap();
        let (screen, output) = std::io::pipe().unwrap();
        let (ours, theirs) = ([keys.into(), screen.into()], [input.into(), output.into()]);
        Dialogue::start(repl(scratch), ours, theirs)
    }

    fn at_terminal(kind: &str, scratch: &Scratch) -> Dialogue {
        let mut command = repl(scratch);
        command.env("TERM", kind).env("NO_COLOR", "1");
        command.env("LC_ALL", "C").env("EDITRC", "/dev/null");
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: `openpty` gives two descriptors that nothing else owns. The child makes only
        // system calls before it starts the program.
        let [ours, theirs] = unsafe {
            assert_eq!(
                libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()),
                0
            );
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            });
            [ours, theirs].map(|end| OwnedFd::from_raw_fd(end))
        };
        // Unlike the originals, copies are closed when a program starts.
        let copies = |end: OwnedFd| [(); 2].map(|()| end.try_clone().unwrap());
        Dialogue::start(command, copies(ours), copies(theirs))
    }

    fn send(&mut self, keys: &str) -> &mut Self {
        self.keys
            .as_ref()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
        self
    }

    /// Waits for `text`, and passes over it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> &mut Self {
        loop {
            let mut places = self.unread.windows(text.len());
            if let Some(start) = places.position(|place| place == text.as_bytes()) {
                self.unread.drain(..start + text.len());
                return self;
            }
            match self.chunks.recv_timeout(TIME_LIMIT) {
                Ok(chunk) => self.unread.extend(chunk),
                Err(_) => panic!("no {text:?} in {:?}", String::from_utf8_lossy(&self.unread)),
            }
        }
    }

    /// Types `keys` once `prompt` has appeared.
    #[track_caller]
    fn answer(&mut self, prompt: &str, keys: &str) -> &mut Self {
        self.expect(prompt).send(keys)
    }

    /// libedit shows its prompt before it takes the terminal over. Until then, keys such as Ctrl-D
    /// mean something else.
    #[track_caller]
    fn edit(&mut self, keys: &str) -> &mut Self {
        self.expect("llrl> ");
        let (terminal, start) = (self.keys.as_ref().unwrap().as_raw_fd(), Instant::now());
        // SAFETY: `termios` holds only integers, and `tcgetattr` fills it.
        let by_line = || unsafe {
            let mut modes = std::mem::zeroed();
            assert_eq!(libc::tcgetattr(terminal, &mut modes), 0);
            modes.c_lflag & libc::ICANON != 0
        };
        while by_line() {
            assert!(start.elapsed() < TIME_LIMIT, "no line editor has started");
            std::thread::sleep(Duration::from_millis(1));
        }
        self.send(keys)
    }

    /// Waits until no process has the output open.
    #[track_caller]
    fn ends_with(&mut self, status: Option<i32>) {
        let end = loop {
            if let Err(end) = self.chunks.recv_timeout(TIME_LIMIT) {
                break end;
            }
        };
        assert_eq!(end, RecvTimeoutError::Disconnected);
        assert_eq!(self.child.wait().unwrap().code(), status);
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

const DEFINITION: &str = "(function kept {I32} (* 6 7))\n";
const ENDLESS: &str = "(begin (println! \"loop\" \"ing\") (loop))\n";

#[test]
fn an_editor_can_interrupt_through_pipes() {
    let scratch = Scratch::default();
    let mut repl = Dialogue::through_pipes(&scratch);
    repl.send(DEFINITION).send(ENDLESS).expect("looping\n");
    // SAFETY: `kill` takes no pointers, and the process is our child.
    unsafe { libc::kill(repl.child.id() as libc::pid_t, libc::SIGINT) };
    repl.expect("interrupted\n")
        .send("kept\n")
        .expect("42 {I32}\n");
    repl.keys = None;
    repl.ends_with(Some(1));
}

#[test]
fn no_process_outlives_a_killed_repl() {
    let scratch = Scratch::default();
    let mut repl = Dialogue::through_pipes(&scratch);
    repl.send(DEFINITION).send(ENDLESS).expect("looping\n");
    repl.child.kill().unwrap();
    repl.ends_with(None);
}

#[test]
fn a_module_can_be_mended_after_its_import_failed() {
    let scratch = Scratch::with(&[("a.llrl", "(export a) (function a (nonsense))")]);
    let mut repl = Dialogue::through_pipes(&scratch);
    repl.send("(import \"~/a\" a)\n").expect("--> a.llrl:1:25");
    scratch.write("a.llrl", "(export a) (function a #t)");
    repl.send("(import \"~/a\" a) a\n").expect("#t {Bool}");
}

#[test]
fn control_c_at_a_terminal_keeps_the_definitions() {
    for kind in ["xterm", "dumb"] {
        let scratch = Scratch::default();
        let mut repl = Dialogue::at_terminal(kind, &scratch);
        repl.answer("llrl> ", DEFINITION);
        repl.answer("llrl> ", "(half\n").answer("  ... ", "typed");
        repl.answer("typed", "\x03");
        repl.answer("llrl> ", ENDLESS).answer("looping", "\x03");
        repl.expect("interrupted").answer("llrl> ", "kept\n");
        repl.expect("42 {I32}").answer("llrl> ", ":quit\n");
        repl.ends_with(Some(0));
        assert_eq!(scratch.path("history").exists(), kind == "xterm");
    }
}

#[test]
fn lines_are_edited_and_remembered() {
    let (up, left, rub_out) = ("\x1b[A", "\x1b[D", "\x7f");
    let scratch = Scratch::default();
    let mut first = Dialogue::at_terminal("xterm", &scratch);
    first.edit(&format!(
        "(string\t\"éü\" 1){left}{left}{left}{left}{rub_out}\n"
    ));
    first.expect("\"é1\" {String}").edit("\x04");
    first.ends_with(Some(0));

    let mut second = Dialogue::at_terminal("xterm", &scratch);
    second.edit(&format!("{up}{left}2\n"));
    second.expect("\"é12\" {String}").edit(":q\n");
    second.ends_with(Some(0));
}

//! `llrl repl`, from a file, through pipes and at a terminal.

use llrl_bootstrap::{files, process};
use llrl_tests::{Run, Scratch, TIME_LIMIT, root, twins};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

fn repl(scratch: &Scratch) -> Command {
    let mut command = scratch.command(twins().pop().unwrap().path);
    command.arg("repl").env("LLRL_HISTORY", "history");
    // Each test would otherwise check the prelude anew.
    command.env("LLRL_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/repl"));
    command
}

fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let output = process::capture(command, input.as_ref(), TIME_LIMIT);
    output.unwrap().into()
}

/// Replays a session. Inputs follow the prompts. A line that starts with `! ` is part of the next
/// errors, and the other lines are the whole output.
#[track_caller]
fn replay(command: &mut Command, transcript: &str) {
    let (mut input, mut output, mut errors) = (String::new(), String::new(), Vec::new());
    for line in transcript.trim_start().lines() {
        if let Some(typed) = line.strip_prefix("llrl> ").or(line.strip_prefix("  ... ")) {
            input += &format!("{typed}\n");
        } else if let Some(error) = line.strip_prefix("! ") {
            errors.push(error);
        } else {
            output += &format!("{line}\n");
        }
    }
    let run = feed(command, input);
    assert_eq!(run.stdout, output, "{}", run.stderr);
    assert_eq!(
        run.status,
        Some(i32::from(!errors.is_empty())),
        "{}",
        run.stderr
    );
    let diagnostics = errors.iter().filter(|error| error.starts_with("error["));
    let reported = run.stderr.matches("error[").count();
    assert_eq!(reported, diagnostics.count(), "{}", run.stderr);
    assert_eq!(errors.is_empty(), run.stderr.is_empty(), "{}", run.stderr);
    let mut rest = run.stderr.as_str();
    for error in errors {
        let found = rest.split_once(error);
        rest = found
            .unwrap_or_else(|| panic!("no {error:?} in:\n{rest}"))
            .1;
    }
}

#[track_caller]
fn session(transcript: &str) {
    replay(&mut repl(&Scratch::default()), transcript);
}

#[test]
fn the_sessions_in_the_manual_are_true() {
    let page = String::from_utf8(files::read(&root().join("docs/repl.md")).unwrap()).unwrap();
    let blocks = page.split("```text\n").skip(1);
    let sessions: Vec<_> = blocks.map(|rest| rest.split("```").next()).collect();
    assert!(sessions.len() > 1);
    sessions.into_iter().flatten().for_each(session);
}

#[test]
fn values_are_shown_with_their_types() {
    session(
        r#"
llrl> 1.5 "a\n" (: #t 7 {U8}) unit
1.5 {F64}
"a\n" {String}
(: #t 7) {(: Bool U8)}
llrl> (ok 1)
(ok 1) {(forall A) (Result I32 A)}
llrl> (begin (print! "once ") 2)
once 2 {I32}
llrl> (import "std/arithmetic" add)
llrl> add
<function> {(forall A) (-> A A A) (where (Add A))}
llrl> zero
! error[ambiguous]
llrl> (import "std/io" stdin) (fprint! stdin "no")
(err io-error:other) {(Result unit IoError)}
"#,
    );
}

#[test]
fn a_value_needs_no_instance_to_be_shown() {
    session(
        r#"
llrl> (data (List A) nil (cons A (List A)))
(type (List A))
(constructor nil {(forall A) (List A)})
(constructor cons {(forall A) (-> A (List A) (List A))})
llrl> (import "std/ord-map" ord-map)
llrl> (ord-map (: 1 (cons not nil)))
(ord-map (: 1 (cons <function> nil))) {(OrdMap I32 (List (-> Bool Bool)))}
llrl> (instance Display.List (forall A) (Display (List A)) (where (Eq A))
  ...   (function (display! out list) (write-string! "a list" out)))
(instance Display.List (forall A) (Display (List A)) (where (Eq A)))
llrl> (some (cons 1 nil)) (cons not nil)
(some a list) {(Option (List I32))}
(cons <function> nil) {(List (-> Bool Bool))}
llrl> (data (Nest A) (leaf A) (deeper (Nest (: A A))))
(type (Nest A))
(constructor leaf {(forall A) (-> A (Nest A))})
(constructor deeper {(forall A) (-> (Nest (: A A)) (Nest A))})
llrl> (deeper (leaf (: 1 2)))
(deeper (leaf (: 1 2))) {(Nest I32)}
"#,
    );
}

#[test]
fn a_value_that_holds_itself_is_cut_short() {
    let input = "(data Knot (knot (Ref (Option Knot))))
        (let1 end (ref none) (set! end (some (knot end))) (knot end))";
    let run = feed(&mut repl(&Scratch::default()), input);
    let shown = run.succeeds().lines().last().unwrap();
    let endless = "(knot (ref (some ".repeat(1000);
    assert_eq!(shown, format!("{}... {{Knot}}", &endless[..10_000]));
}

#[test]
fn a_redefinition_holds_for_later_inputs() {
    session(
        r#"
llrl> (data Id (id: I32)) (function (number-of id) (match id [(id: (let n)) n]))
(type (Id))
(constructor id: {(-> I32 Id)})
(function number-of {(-> Id I32)})
llrl> (data Id (id: String))
(type (Id))
(constructor id: {(-> String Id)})
llrl> (number-of (id: "a"))
! error[type]
! two different types have the same name
llrl> (instance Default.Id (Default Id) (function default (id: "old")))
(instance Default.Id (Default Id))
llrl> (function kept {Id} default)
(function kept {Id})
llrl> (instance Default.Id (Default Id) (function default (id: "new")))
(instance Default.Id (Default Id))
llrl> (instance Another (Default Id) (function default (id: "third")))
! error[instance]
! overlap
llrl> (array kept default)
(array (id: "old") (id: "new")) {(Array Id)}
llrl> (function kept (not "a"))
! error[type]
llrl> kept
(id: "old") {Id}
llrl> (function (max n) {(-> I32 I32)} (if (= n 0) 7 (max (- n 1))))
(function max {(-> I32 I32)})
llrl> (function (debug-display!) {(-> String)} "mine")
(function debug-display! {(-> String)})
llrl> (: (max 3) (debug-display!))
(: 7 "mine") {(: I32 String)}
"#,
    );
}

#[test]
fn a_macro_serves_at_once_and_runs_once() {
    let input = r#"(macro (m call) (println! "expanding") (ok '1)) (m)
        (macro (m call) (ok '2)) (m)"#;
    let run = feed(&mut repl(&Scratch::default()), input);
    let values = run.succeeds().lines().filter(|line| !line.starts_with('('));
    assert_eq!(values.collect::<Vec<_>>(), ["1 {I32}", "2 {I32}"]);
    assert_eq!(run.stderr, "expanding\n");
}

#[test]
fn modules_come_from_packages_and_run_once() {
    let scratch = Scratch::with(&[
        ("base.llrl", "(export)\n(println! \"base runs\")"),
        (
            "shapes.llrl",
            r#"(import "~/base") (export origin)
            (data Point (point: I32)) (function origin (point: 0)) (println! "shapes runs")"#,
        ),
        (
            "other.llrl",
            "(import \"~/base\") (println! \"other runs\")",
        ),
        (
            "elsewhere/prelude.llrl",
            r#"(export loud?) (function loud? ($feature "loud"))"#,
        ),
    ]);
    replay(
        repl(&scratch).args(["-p", "lib:elsewhere", "-f", "loud", "--", "a b", "-c"]),
        r#"
llrl> (import "~/shapes" nothing)
! error[unresolved]
llrl> (import "~/shapes" origin) (import "~/shapes" [home origin])
base runs
shapes runs
llrl> (import "~/other") (assert #f "after the import")
other runs
! panic at <input>/3.llrl:1: after the import
llrl> (import "~/other") (import "~/base")
llrl> home
(point: 0) {Point}
llrl> (import "~/missing" _)
! error[import]: there is no module `~/missing`
! <input>/6.llrl:1:9
llrl> (import "lib" _) (import "std/system" args) (: loud? (args))
(: #t (array "a b" "-c")) {(: Bool (Array String))}
"#,
    );
}

#[test]
fn definitions_outlive_every_failure() {
    replay(
        repl(&Scratch::default()).args(["--macro-timeout", "1"]),
        r#"
llrl> (import "std/memory" _) (import "std/system" exit!)
llrl> (function (deep n) {(-> I32 I32)} (if (= n 0) 0 (+ 1 (deep (- n 1)))))
(function deep {(-> I32 I32)})
llrl> (deep -1) (println! "not reached")
! panic: stack overflow
llrl> (begin (println! "before") (/ 1 0))
before
! division by zero
llrl> (ptr/load (ptr/from-address 8)) {I32}
! the input was ended by a signal: Segmentation fault
llrl> (exit! 0)
! the input exited with status 0
llrl> (c-function absent {I32} "no_such_function") absent
(c-function absent {I32})
! error[link]: the C function `no_such_function` does not exist
llrl> (macro (fail call)
  ...   (s/match call
  ...     [(_ :panic) (assert #f "in the macro")]
  ...     [(_ :crash) (ptr/load (ptr/from-address 8))]
  ...     [(_ :loop) (loop)]
  ...     [_ (err "refused")]))
(macro fail {(-> (Syntax Sexp) (Result (Syntax Sexp) String))})
llrl> (fail :panic)
! error[macro]: the macro `fail` ended in a panic
llrl> (fail :crash)
! error[macro]: the macro `fail` used an invalid address
llrl> (fail :loop)
! error[macro]: the macro `fail` used over 1 s
llrl> (fail)
! error[macro]: the macro `fail` failed: refused
llrl> (deep 1000)
1000 {I32}
"#,
    );
}

#[test]
fn an_exclamation_mark_acts_as_at_the_top_level() {
    session(
        r#"
llrl> (function (half n) {(-> I32 (Result I32 String))} (if (= (% n 2) 0) (ok (/ n 2)) (err "odd")))
(function half {(-> I32 (Result I32 String))})
llrl> (half 4)!
2 {I32}
llrl> (+ 1 (result/map-err (^1 "never") (ok 2))!)
3 {I32}
llrl> :type (half 4)!
{I32}
llrl> (println! (half 3)!) (println! "not reached")
! odd
! the input exited with status 1
llrl> ((lambda () (ok (half 3)!)))
(err "odd") {(Result I32 String)}
"#,
    );
    let typed = ":typed (begin (ok #t) {(Result Bool String)})!\n";
    let run = feed(&mut repl(&Scratch::default()), typed);
    assert!(run.stdout.contains("try!/exit"), "{}", run.stderr);
}

#[test]
fn an_input_ends_with_its_brackets() {
    session(
        r#"
llrl> (array "(" ; )
  ... 
  ...   "two )
  ... lines" (string #\)))
(array "(" "two )\nlines" ")") {(Array String)}
llrl> '
  ... a
'a {(Syntax Sexp)}
llrl> (begin "\q)" é
  ...   (println! "part of a faulty form"))
! error[read]: unknown escape
llrl> ) 1
! error[read]: `)` closes nothing
llrl> (+ 1
! error[read]: this `(` is never closed
"#,
    );
}

#[test]
fn input_is_read_as_a_file_is() {
    let input = b"\xef\xbb\xbf(+ 1\r\n\t2)\r\n\r\n\"\xff\"\r\n\"last\"";
    let run = feed(&mut repl(&Scratch::default()), input);
    assert_eq!(run.stdout, "3 {I32}\n\"last\" {String}\n");
    run.fails(1, "not UTF-8");
}

#[test]
fn code_reads_the_lines_after_its_own() {
    session(
        r#"
llrl> (c-function getchar {I32} "getchar")
(c-function getchar {I32})
llrl> (array getchar getchar)
llrl> A
(array 65 10) {(Array I32)}
llrl> 1
1 {I32}
"#,
    );
}

#[test]
fn commands_run_nothing() {
    session(
        r#"
llrl> :t (begin (println! "no")
  ...   1.5)
{(forall A) A (where (FPNumber A))}
llrl> :expand (function (f) (|> 1 (g 2)))
(function (f) (g 2 1))
llrl> :type (function (f) 1)
! error[syntax]: expected an expression, found a declaration
llrl> :lower
! error[syntax]: `:lower` takes one form
llrl> :load "file"
! error[syntax]: unknown command `:load`
llrl> :quit
llrl> (println! "after the end")
"#,
    );
    let input = "(function (halve n) {(-> F64 F64)} (/ n 2))\n(halve 1)\n:lower (halve 1)\n:help";
    let run = feed(&mut repl(&Scratch::default()), input);
    for part in ["function <input>/1:halve(n::", ":expand FORM"] {
        assert!(run.succeeds().contains(part), "{}", run.stdout);
    }
}

#[test]
fn one_step_of_expansion_has_readable_names() {
    session(
        r#"
llrl> (macro (again s) (s/match s [(_ ,e) (let1 x (gensym) (ok `(let1 ,x ,e (,\max ,x ,x))))] [_ (err "one form")]))
(macro again {(-> (Syntax Sexp) (Result (Syntax Sexp) String))})
llrl> :step (again (again 1))
(let1 #:g1 (again 1) (\max #:g1 #:g1))
llrl> :step (again)
! error[macro]: the macro `again` failed: one form
llrl> :time (function (f) 1)
! error[syntax]: expected an expression, found a declaration
llrl> :step (not #t)
! error[macro]: this is no call of a macro
"#,
    );
}

#[test]
fn an_expression_is_shown_at_each_stage_and_timed() {
    let cube = "(function (cube n) {(-> I64 I64)} (* n n n))";
    for (command, parts) in [
        (
            ":typed cube",
            ["function cube#0 (n'0 {I64})", "(std/integer:Mul.I64)"],
        ),
        (":typed (cube 2)", ["call {I64}", "2 {I64}"]),
        (":lower (cube 2)", ["call <input>/1:cube(2)", "mul(n, n)"]),
        (":optimize (cube 2)", ["return 8", "mul(n, n)"]),
        (":llvm (cube 2)", ["ret i64 8", "mul i64"]),
        #[cfg(target_arch = "x86_64")]
        (":asm (cube 2)", ["$8, %eax", "imulq"]),
        #[cfg(target_arch = "x86_64")]
        (":chibi (cube 2)", ["jmp     <input>/1:cube", "imulq"]),
        #[cfg(target_arch = "aarch64")]
        (":asm (cube 2)", ["w0, #8", "mul "]),
        #[cfg(target_arch = "aarch64")]
        (":chibi (cube 2)", ["b       <input>/1:cube", "mul "]),
        (
            ":time (array/length (array/new (cube 2) 1000000))",
            ["1000000 {U64}\n", " 8.0 MB\n"],
        ),
    ] {
        let run = feed(&mut repl(&Scratch::default()), format!("{cube}\n{command}"));
        for part in parts {
            assert!(run.succeeds().contains(part), "{command}: {}", run.stdout);
        }
    }
}

#[test]
fn the_command_line_is_checked() {
    let scratch = Scratch::default();
    let run = |word| Run::of(repl(&scratch).arg(word));
    assert!(run("--help").succeeds().starts_with("usage: llrl repl"));
    run("-O").fails(1, "unknown option `-O`");
    run("main.llrl").fails(1, "takes no file");
}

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

#[test]
fn globals_callbacks_documentation_and_c() {
    let scratch = Scratch::with(&[("apply.c", "int apply(int f(int)) { return f(20); }")]);
    let transcript = r#"
llrl> (define total (ref 1))
(define total {(Ref I32)})
llrl> (c-function apply {(-> (-> I32 I32) I32)} "apply")
(c-function apply {(-> (-> I32 I32) I32)})
llrl> (macro (peek _s) (set! total (+ ~total 5)) (ok (s:integer #f (conv ~total))))
(macro peek {(-> (Syntax Sexp) (Result (Syntax Sexp) String))})
llrl> (set! total (let1 more ~total (apply (^1 (+ %1 more)))))
llrl> (: (peek) ~total)
(: 6 21) {(: I32 I32)}
llrl> :doc Option
(type (Option A))
(constructor none {(forall A) (Option A)})
(constructor some {(forall A) (-> A (Option A))})

A value that may be absent.
llrl> :d sqrt
! error[unresolved]: unknown name `sqrt`
! (import "std/math" sqrt)
"#;
    replay(repl(&scratch).args(["-c", "apply.c"]), transcript);
    feed(repl(&scratch).arg("-c-lno-such"), "").fails(1, "error[link]");
}

#[test]
fn reload_reads_the_files_again_and_keeps_the_declarations() {
    let first = "(export n old) (function n 1) (function old 0)";
    let scratch = Scratch::with(&[("a.llrl", first)]);
    let transcript = r#"
llrl> (import "~/a" _) (import "std/fs" write-file!)
llrl> (function twice {I32} (* 2 n)) (ignore 0) (function stale {I32} old)
(function twice {I32})
(function stale {I32})
llrl> (write-file! "a.llrl" "(export n) (function n 1 {String})")
llrl> :reload
! error[
llrl> (: twice stale)
(: 2 0) {(: I32 I32)}
llrl> (write-file! "a.llrl" "(export n) (function n 5)")
llrl> :reload
! error[unresolved]: unknown name `old`
reloaded
llrl> :r
reloaded
llrl> twice
10 {I32}
"#;
    replay(&mut repl(&scratch), transcript);
}

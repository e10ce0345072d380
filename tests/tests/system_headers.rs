//! What the runtime and `std/internal/os` assume of the C library, and what the linker assumes of
//! ELF and DWARF, checked by the C compiler of the target under test.

#[allow(dead_code, unsafe_op_in_unsafe_fn, unused_imports)]
#[path = "../../runtime/src/libc.rs"]
mod runtime;

#[allow(dead_code, unsafe_op_in_unsafe_fn)]
#[path = "../../runtime/src/arch/aarch64"]
mod aarch64 {
    pub mod context;
    pub mod system;
}

#[allow(dead_code, unsafe_op_in_unsafe_fn)]
#[path = "../../runtime/src/arch/x86_64"]
mod x86_64 {
    pub mod context;
    pub mod system;
}

// `runtime` takes some names from here, which are checked for each processor.
use x86_64::system as arch;

use llrl_bootstrap::files;
use llrl_bootstrap::target::Target;
use llrl_tests::{Run, Scratch, root, target};
use std::collections::HashMap;
use std::mem::offset_of;

const OS_LAYER: [&str; 3] = [
    "llrl-src/std/internal/os.llrl",
    "llrl-src/std/internal/os-net.llrl",
    "llrl-src/std/internal/os-epoll.llrl",
];
const TARGET_TABLES: [&str; 2] = [
    "llrl-src/compiler/layout/targets.llrl",
    "rust-stage0/src/layout/targets.rs",
];
const HEADERS: &str = "dirent dlfcn errno fcntl limits locale poll sched signal stddef stdio
    stdlib string sys/auxv sys/file sys/mman sys/prctl sys/socket sys/stat sys/syscall sys/time
    sys/wait sys/xattr termios time ucontext unistd malloc pthread stdio_ext sys/resource linux/futex arpa/inet netdb netinet/in netinet/tcp sys/un
    sys/epoll sys/eventfd";

/// A C expression, and the value that we take it to have.
type Claim = (String, String);

/// The claims that do not hold.
fn false_claims(claims: &[Claim]) -> Vec<String> {
    false_claims_by(HEADERS, claims)
}

fn false_claims_by(headers: &str, claims: &[Claim]) -> Vec<String> {
    let mut source = String::from("#define _GNU_SOURCE\n");
    for header in headers.split_whitespace() {
        source += &format!("#include <{header}.h>\n");
    }
    source += "int main(void) {\n";
    for (expression, value) in claims {
        source += &format!("  if ((long)({expression}) != {value}) puts({expression:?});\n");
    }
    let scratch = Scratch::with(&[("main.c", &(source + "}\n"))]);
    let words = ["-Werror=implicit-function-declaration", "main.c"];
    Run::of(scratch.command(target().cc()).args(words)).succeeds();
    let run = Run::of(&mut scratch.on_target("a.out"));
    run.succeeds().lines().map(str::to_owned).collect()
}

fn text_of(path: &str) -> String {
    String::from_utf8(files::read(&root().join(path)).unwrap()).unwrap()
}

fn c_number(text: &str) -> String {
    let text = text.replace("#x", "0x").replace('_', "");
    text.replace("#o", "0").replace("0o", "0")
}

fn c_type(name: &str) -> String {
    match name.ends_with("_t") {
        true => name.to_owned(),
        false => format!("struct {name}"),
    }
}

/// The items of a list in brackets, without them; or the one word.
fn items(form: &str) -> Vec<&str> {
    let inner = form
        .strip_prefix(['(', '{'])
        .map_or(form, |it| &it[..it.len() - 1]);
    let mut depth = 0;
    let is_gap = |letter| {
        depth += i32::from("({".contains(letter)) - i32::from(")}".contains(letter));
        letter == ' ' && depth == 0
    };
    inner.split(is_gap).collect()
}

fn size_of_llrl(ty: &str) -> usize {
    match items(ty)[..] {
        ["I16" | "U16"] => 2,
        ["I32" | "U32"] => 4,
        ["I64" | "U64" | "F64"] | ["Ptr" | "Ref", _] => 8,
        [":", ref parts @ ..] => parts.iter().map(|part| size_of_llrl(part)).sum(),
        ["unit"] => 1, // As GNU C has it for `void`.
        _ => panic!("{ty} has no known size"),
    }
}

fn claims_of_line(line: &str) -> Vec<Claim> {
    let claim = |expression: String, value: usize| (expression, value.to_string());
    match items(line)[..] {
        ["c-function", _, scheme, symbol] => {
            let ty = items(scheme)[0];
            let (result, count) = match items(ty)[..] {
                ["->", ref parameters @ .., result] => (result, parameters.len()),
                _ => (ty, 0),
            };
            let call = format!(
                "{}({})",
                symbol.trim_matches('"'),
                vec!["0"; count].join(",")
            );
            vec![claim(format!("sizeof({call})"), size_of_llrl(result))]
        }
        // Only its low half is read on x86-64, which is little-endian.
        ["function", "stat.st_nlink", "{(Member U32)}", value] => vec![
            (
                "offsetof(struct stat, st_nlink)".into(),
                items(value)[1].to_owned(),
            ),
            claim(
                "sizeof(nlink_t)".into(),
                if target() == Target::X86_64 { 8 } else { 4 },
            ),
        ],
        ["function", name, scheme, value] => match name.split_once('.') {
            None => vec![(name.to_owned(), c_number(value))],
            Some(("sizeof", ty)) => vec![(format!("sizeof({})", c_type(ty)), value.to_owned())],
            Some((ty, member)) => vec![
                (
                    format!("offsetof({}, {member})", c_type(ty)),
                    items(value)[1].to_owned(),
                ),
                claim(
                    format!("sizeof((({} *)0)->{member})", c_type(ty)),
                    size_of_llrl(items(items(scheme)[0])[1]),
                ),
            ],
        },
        _ => panic!("cannot check {line}"),
    }
}

/// Replaces each `(target-fact "NAME")` by the number that follows the name in the target's row.
fn with_facts(source: &str, table: &str) -> String {
    let processor = format!("\"{}", target()).replace("-linux", "");
    let mut rows = table
        .split("-linux\"")
        .skip_while(|it| !it.ends_with(&processor));
    let row = rows.nth(1).unwrap();
    let mut pieces = source.split("(target-fact ");
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once(')').unwrap();
        let rows: Vec<_> = row.split(name).skip(1).collect();
        assert_eq!(rows.len(), 1, "{name} should have one value");
        let (value, _) = rows[0].split_once(')').unwrap();
        text += value.trim_start_matches([',', ' ']);
        text += rest;
    }
    text
}

#[test]
fn the_os_layer_agrees_with_the_headers() {
    let is_declaration = |line: &&str| {
        line.starts_with("(c-function ")
            || (line.starts_with("(function ") && !line.starts_with("(function ("))
    };
    for table in TARGET_TABLES {
        let source = with_facts(&OS_LAYER.map(text_of).concat(), &text_of(table));
        let lines = source.lines().filter(is_declaration);
        let claims: Vec<_> = lines.flat_map(claims_of_line).collect();
        assert!(claims.len() > 100);
        assert_eq!(false_claims(&claims), [""; 0], "{table}");
    }
}

#[test]
fn a_wrong_number_offset_or_size_is_found() {
    let lines = [
        "(function O_CREAT {I32} #o101)",
        "(function stat.st_mode {(Member U32)} (member: 28))",
        "(function stat.st_uid {(Member U64)} (member: 28))",
        "(function sizeof.stat {U64} 128)",
        "(c-function c/lseek {(-> I32 I64 I32 I32)} \"lseek\")",
    ];
    let claims: Vec<_> = lines.into_iter().flat_map(claims_of_line).collect();
    assert_eq!(false_claims(&claims).len(), lines.len());
}

const FORMAT_HEADERS: &str = "ar dwarf elf stddef stdio";

/// What a line of the compiler says of a constant or a struct of ELF, DWARF or `ar`. They are known
/// by C's spelling, which no other function of the compiler has.
fn claims_of_format(line: &str) -> Vec<Claim> {
    let Some(rest) = line.strip_prefix("(function ") else {
        return Vec::new();
    };
    let is_of_c = |name: &str| name.starts_with(char::is_uppercase) || name.starts_with("ar_hdr");
    if !is_of_c(rest.trim_start_matches("sizeof.")) {
        return Vec::new();
    }
    let ["function", name, _, value] = items(line)[..] else {
        panic!("cannot check {line}")
    };
    let c_type = |name: &str| name.replace("ar_hdr", "struct ar_hdr");
    match (name.split_once('.'), &items(value)[..]) {
        (None, _) => vec![(name.to_owned(), c_number(value))],
        (Some(("sizeof", ty)), _) => vec![(format!("sizeof({})", c_type(ty)), value.to_owned())],
        (Some((ty, member)), &["field:", ":offset", offset, ":size", size]) => vec![
            (
                format!("offsetof({}, {member})", c_type(ty)),
                offset.to_owned(),
            ),
            (
                format!("sizeof((({} *)0)->{member})", c_type(ty)),
                size.to_owned(),
            ),
        ],
        _ => panic!("cannot check {line}"),
    }
}

#[test]
fn the_linker_agrees_with_the_headers() {
    let mut claims = Vec::new();
    for folder in ["base", "chibi", "link"] {
        for file in files::list(&root().join("llrl-src/compiler").join(folder)).unwrap() {
            let source = String::from_utf8(files::read(&file).unwrap()).unwrap();
            claims.extend(source.lines().flat_map(claims_of_format));
        }
    }
    for name in [
        "PT_GNU_RELRO",
        "DW_AT_name",
        "R_X86_64_PC32",
        "sizeof(Elf64_Sym)",
        "SARMAG",
    ] {
        assert!(claims.iter().any(|claim| claim.0 == name), "{name}");
    }
    // The `elf.h` of glibc 2.17, which `--pinned` has, is older than this one name.
    let scratch = Scratch::with(&[("main.c", "#include <elf.h>\n")]);
    let defined = Run::of(scratch.command("cc").args(["-E", "-dM", "main.c"]));
    if !defined.succeeds().contains("PT_GNU_PROPERTY") {
        claims.retain(|claim| claim.0 != "PT_GNU_PROPERTY");
    }
    assert_eq!(false_claims_by(FORMAT_HEADERS, &claims), [""; 0]);
}

#[test]
fn a_wrong_constant_or_field_of_a_format_is_found() {
    let lines = [
        "(function DW_AT_name {U64} #x04)",
        "(function sizeof.Elf64_Sym {U64} 16)",
        "(function Elf64_Sym.st_info {Field} (field: :offset 5 :size 1))",
        "(function Elf64_Sym.st_shndx {Field} (field: :offset 6 :size 4))",
    ];
    let claims: Vec<_> = lines.into_iter().flat_map(claims_of_format).collect();
    assert_eq!(false_claims_by(FORMAT_HEADERS, &claims).len(), lines.len());
}

#[test]
fn the_runtime_agrees_with_the_headers() {
    use runtime::*;
    let constant = |line: &str| {
        let (name, rest) = line.strip_prefix("pub const ")?.split_once(':')?;
        let value = rest.split_once("= ")?.1.trim_end_matches(';');
        Some((name.to_owned(), c_number(value)))
    };
    let source = text_of("runtime/src/libc.rs");
    let mut claims: Vec<Claim> = source.lines().filter_map(constant).collect();
    assert!(claims.len() > 30);
    macro_rules! layout {
        ($ours:ident $theirs:literal: $($field:ident $member:literal),*) => {$(
            let offset = offset_of!($ours, $field).to_string();
            claims.push((format!("offsetof({}, {})", c_type($theirs), $member), offset));
        )*};
        (whole $ours:ident $($theirs:literal: $($field:ident $member:literal),*)?) => {$(
            let size = size_of::<$ours>().to_string();
            claims.push((format!("sizeof({})", c_type($theirs)), size));
            layout!($ours $theirs: $($field $member),*);
        )?};
    }
    layout!(whole SignalAction "sigaction": handler "sa_handler", mask "sa_mask", flags "sa_flags");
    layout!(whole SignalStack "stack_t": start "ss_sp", flags "ss_flags", size "ss_size");
    layout!(whole Time "timeval": seconds "tv_sec", microseconds "tv_usec");
    layout!(whole PreciseTime "timespec": seconds "tv_sec", nanoseconds "tv_nsec");
    layout!(whole Limits "rlimit": soft "rlim_cur");
    layout!(whole Timer "itimerval": interval "it_interval", first "it_value");
    layout!(whole Watch "pollfd": descriptor "fd", events "events", seen "revents");
    layout!(whole StreamFunctions "cookie_io_functions_t": read "read", write "write", close "close");
    layout!(SignalInfo "siginfo_t": code "si_code", address "si_addr", address "si_pid");
    layout!(DirectoryEntry "dirent": name "d_name");
    let room = size_of::<ThreadAttributes>();
    claims.push((format!("sizeof(pthread_attr_t) <= {room}"), "1".into()));
    macro_rules! of_processor {
        ($arch:ident: $($field:ident $member:literal),*) => {{
            use $arch::{context::Context, system::*};
            claims.push(("SYS_futex".into(), SYS_futex.to_string()));
            claims.push(("SYS_getrandom".into(), SYS_getrandom.to_string()));
            layout!(whole Status "stat": device "st_dev", inode "st_ino", changed "st_ctim");
            layout!(Context "ucontext_t": $($field $member),*);
        }};
    }
    match target() {
        Target::X86_64 => of_processor!(x86_64:
            first_argument "uc_mcontext.gregs[REG_RDI]",
            stack_pointer "uc_mcontext.gregs[REG_RSP]",
            instruction_pointer "uc_mcontext.gregs[REG_RIP]"),
        Target::Aarch64 => of_processor!(aarch64:
            link_register "uc_mcontext.regs[30]",
            stack_pointer "uc_mcontext.sp",
            instruction_pointer "uc_mcontext.pc"),
    }
    assert_eq!(false_claims(&claims), [""; 0]);
}

#[test]
fn only_the_os_layer_declares_functions_of_the_c_library() {
    let mut strays = Vec::new();
    for file in files::list(&root().join("llrl-src")).unwrap() {
        if OS_LAYER.iter().any(|it| file.ends_with(it)) || file.ends_with("std/math.llrl") {
            continue;
        }
        let text = String::from_utf8_lossy(&files::read(&file).unwrap()).into_owned();
        for form in text.split("\n(c-function ").skip(1) {
            let symbol = form.split('"').nth(1).unwrap();
            if !["llrt_", "LLVM", "llvm_"]
                .iter()
                .any(|it| symbol.starts_with(it))
            {
                strays.push(format!("{symbol} in {}", file.display()));
            }
        }
    }
    assert_eq!(strays, [""; 0]);
}

/// The names that libc and libm define, each with whether glibc 2.17 had it.
fn glibc_symbols() -> HashMap<String, bool> {
    // 2.17 has these in its static part.
    const STATIC: [&str; 4] = ["stat", "fstat", "lstat", "fstatat"];
    let scratch = Scratch::default();
    let mut symbols = HashMap::new();
    for library in ["libc.so.6", "libm.so.6"] {
        let path = Run::of(
            scratch
                .command(target().cc())
                .arg(format!("-print-file-name={library}")),
        );
        let words = ["-DP", "--defined-only", "--with-symbol-versions"];
        let listing = Run::of(
            scratch
                .command("nm")
                .args(words)
                .arg(path.succeeds().trim()),
        );
        for line in listing.succeeds().lines() {
            let Some((name, version)) = line.split_once("@GLIBC_2.") else {
                continue;
            };
            let name = name.trim_end_matches('@');
            let minor: u32 = version.split(['.', ' ']).next().unwrap().parse().unwrap();
            *symbols.entry(name.to_owned()).or_default() |= minor <= 17 || STATIC.contains(&name);
        }
    }
    symbols
}

/// `--pinned` links with that version.
#[test]
fn no_function_came_after_glibc_2_17() {
    let runtime = text_of("runtime/src/libc.rs");
    let std = OS_LAYER.map(text_of).concat() + &text_of("llrl-src/std/math.llrl");
    let in_runtime = runtime.split(" fn ").filter_map(|it| it.split('(').next());
    let in_std = std.split('"');
    let symbols = glibc_symbols();
    let declared = in_runtime
        .chain(in_std)
        .filter(|&it| symbols.contains_key(it));
    let (old, new): (Vec<_>, Vec<_>) = declared.partition(|&it| symbols[it]);
    assert!(old.len() > 100, "found too few declarations");
    assert!(new.is_empty(), "glibc 2.17 lacks {new:?}");
    // It came with 2.25, and so the pinned toolchain lacks it altogether.
    assert_ne!(symbols.get("getentropy"), Some(&true));
}

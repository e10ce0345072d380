//! Random data, written with random sugar and layout: the reader must find the data, and must read
//! what it printed as the same again.

use anyhow::{Result, ensure};
use fastrand::Rng;
use llrl_tests::property::{agreed, for_each_seed, pick};
use llrl_tests::{Scratch, judge};

const PREFIXES: [(&str, &str); 6] = [
    ("'", "quote"),
    ("`", "quasiquote"),
    (",", "unquote"),
    (",@", "unquote-splicing"),
    ("\\", "capture"),
    ("~", "load"),
];
const CHARACTERS: [&str; 16] = [
    "a", " ", "(", "]", ";", "#", "'", "\\n", "\\r", "\\t", "\\\"", "\\\\", "é", "語", "🙂",
    "\\u{1}",
];

struct Datum {
    written: String,
    printed: String,
}

fn plain(text: String) -> Datum {
    Datum {
        written: text.clone(),
        printed: text,
    }
}

fn gap(random: &mut Rng) -> &'static str {
    pick::<&str>(random, &[" ", " ", "\t", "\n", "\r\n", " ; (\"\n", "\x0c"])
}

fn atom(random: &mut Rng) -> Datum {
    let bits = random.u64(..) >> random.u32(..64);
    plain(match random.u8(..7) {
        0 => bits.to_string(),
        1 => format!("-{}", bits >> 1),
        2 => pick(random, &["#t", "#f", "1+", "-", "...", "0.5", "-inf"]).to_string(),
        3 => format!("#\\{}", pick(random, &CHARACTERS)),
        4 => {
            let characters = (0..bits % 9).map(|_| *pick(random, &CHARACTERS));
            format!("\"{}\"", characters.collect::<String>())
        }
        _ => {
            let rest = (0..bits % 6).map(|_| *pick(random, b"aZ09!$%&*+-./:<=>?^_|") as char);
            format!("s{}", rest.collect::<String>())
        }
    })
}

fn list(random: &mut Rng, depth: u32) -> Datum {
    let (mut written, mut printed, mut open) = (String::new(), String::from("("), 1);
    for _ in 0..random.u8(..5) {
        if !printed.ends_with('(') || printed.ends_with("#\\(") {
            printed += " ";
        }
        if random.u8(..8) == 0 {
            (written, printed, open) = (written + "@ ", printed + "(", open + 1);
        }
        let item = datum(random, depth - 1);
        written += &(item.written + gap(random));
        printed += &item.printed;
    }
    if !written.is_empty() && random.u8(..6) == 0 {
        let tail = atom(random);
        written += &format!(". {}", tail.written);
        printed += &format!(" . {}", tail.printed);
    }
    let [left, right] = *pick(random, &[['(', ')'], ['[', ']']]);
    Datum {
        written: format!("{left}{written}{right}"),
        printed: printed + &")".repeat(open),
    }
}

fn datum(random: &mut Rng, depth: u32) -> Datum {
    let (written, printed) = match random.u8(..if depth == 0 { 1 } else { 7 }) {
        0 | 1 => return atom(random),
        2 => {
            let ((mark, name), inner) = (pick(random, &PREFIXES), datum(random, depth - 1));
            let printed = format!("({name} {})", inner.printed);
            (format!("{mark}{}", inner.written), printed)
        }
        3 => {
            let (inner, note, gap) = (list(random, depth), datum(random, depth - 1), gap(random));
            let (mark, printed) = match random.u8(..3) {
                0 => ("? ".into(), format!("(try? {})", inner.printed)),
                1 => ("! ".into(), format!("(try! {})", inner.printed)),
                _ => (
                    format!("{{{}}}", note.written),
                    format!("(annotate {} {})", inner.printed, note.printed),
                ),
            };
            (format!("{}{gap}{mark}", inner.written), printed)
        }
        _ => return list(random, depth),
    };
    Datum { written, printed }
}

/// The data of `source` as the twins print them, one to a line.
fn read(scratch: &Scratch, name: &str, source: &str) -> Result<String> {
    scratch.write(name, format!("(no-implicit-std)\n{source}"));
    let run = agreed(scratch, &["--emit", "read", name])?;
    ensure!(run.status == Some(0), "{}", run.stderr);
    let mut data = String::new();
    for line in run.stdout.lines().skip(2) {
        // A long datum goes on in indented lines.
        if line.starts_with(' ') {
            data.pop();
            data += " ";
        }
        data = data + line.trim_start() + "\n";
    }
    Ok(data)
}

#[test]
fn data_are_read_whatever_their_spelling() {
    for_each_seed(5, |random, scratch| {
        let data: Vec<_> = (0..300).map(|_| datum(random, 4)).collect();
        let written: String = data.iter().map(|it| it.written.clone() + "\n").collect();
        let printed: String = data.iter().map(|it| it.printed.clone() + "\n").collect();
        for (name, source) in [("written.llrl", &written), ("printed.llrl", &printed)] {
            judge::same(
                printed.as_ref(),
                read(scratch, name, source)?.as_ref(),
                name,
            )?;
        }
        Ok(())
    });
}

#[test]
fn floats_are_printed_without_loss() {
    for_each_seed(2, |random, scratch| {
        let float = |_| match random.u8(..3) {
            0 => f64::from_bits(random.u64(..)),
            1 => f64::from_bits(random.u64(..4096) << 52),
            _ => f64::from(random.i32(..)) * 10f64.powi(random.i32(-20..12)),
        };
        let floats: Vec<_> = (0..2000).map(float).filter(|it| !it.is_nan()).collect();
        let written: String = floats.iter().map(|it| format!("{it:e}\n")).collect();
        let printed = read(scratch, "written.llrl", &written)?;
        ensure!(printed.lines().count() == floats.len(), "some are lost");
        for (float, text) in floats.iter().zip(printed.lines()) {
            let is_same = text.parse::<f64>()?.to_bits() == float.to_bits();
            ensure!(is_same, "{float:e} is printed as {text}");
        }
        let again = read(scratch, "printed.llrl", &printed)?;
        judge::same(
            printed.as_ref(),
            again.as_ref(),
            "the second reading differs",
        )
    });
}

//! The program of `project`, in Go and in Zig. Each has a module for each of llrl's, with the same
//! types and functions, and prints the same number.

use super::project::{CALLS_IN_A_PART, STEPS, imported};

fn joined<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

/// The definitions of `main`'s parts, and their calls. `part` gets a number and statements.
fn parts(
    count: usize,
    call: impl Fn(usize) -> String,
    part: impl Fn(usize, String) -> String,
) -> (String, String) {
    let numbers: Vec<_> = (1..=count).collect();
    let chunks = || numbers.chunks(CALLS_IN_A_PART).enumerate();
    let define = |(number, members): (usize, &[usize])| part(number, joined(members, |&k| call(k)));
    let calls = joined(chunks(), |(number, _)| {
        format!("    x = part{number}(x);\n")
    });
    (joined(chunks(), define), calls)
}

pub fn go_module(k: usize, extra: usize) -> (String, String) {
    let imports = joined(imported(k), |j| format!("import \"project/m{j}\"\n"));
    let weights = joined(imported(k), |j| format!(" + m{j}.Weight()"));
    let steps = joined(0..STEPS, |i| {
        format!(
            "func step{i}(x int64) int64 {{
    for n := int64(0); n < 3; n++ {{ x = (x*{factor} + n) % 1000003 }}
    switch kind := classify(x).(type) {{
    case low: return int64(kind) + {i}
    case high: return kind.pair.First + kind.pair.Second
    }}
    panic(\"no kind\")
}}\n",
            factor = k % 89 + i + 2
        )
    });
    let calls = joined(0..STEPS, |i| format!("    x = step{i}(x)\n"));
    let text = format!(
        "package m{k}
{imports}
type Pair struct {{ First, Second int64 }}
type kind interface {{ String() string }}
type low int64
type high struct {{ pair *Pair }}
func (low) String() string {{ return \"kind {k}\" }}
func (high) String() string {{ return \"kind {k}\" }}
func Weight() int64 {{ return {weight} }}
func Extra() int64 {{ return {extra} }}
func classify(x int64) kind {{
    if x%2 == 0 {{ return low(x) }}
    return high{{&Pair{{x / 3, {k}}}}}
}}
{steps}func Run(x int64) int64 {{
    x = x{weights}
{calls}    return x
}}\n",
        weight = k % 7
    );
    (format!("m{k}/m{k}.go"), text)
}

pub fn go_main(count: usize) -> Vec<(String, String)> {
    let imports = joined(1..=count, |k| format!("import \"project/m{k}\"\n"));
    let (parts, calls) = parts(
        count,
        |k| format!("    x = m{k}.Run(x) + m{k}.Extra()\n"),
        |number, body| format!("func part{number}(x int64) int64 {{\n{body}    return x\n}}\n"),
    );
    let main = format!(
        "package main\n{imports}{parts}func main() {{\n    var x int64 = 1\n{calls}    println(x)\n}}\n"
    );
    let manifest = "module project\n\ngo 1.18\n".into();
    vec![("go.mod".into(), manifest), ("main.go".into(), main)]
}

pub fn zig_module(k: usize, extra: usize) -> (String, String) {
    let weights = joined(imported(k), |j| {
        format!(" + @import(\"m{j}.zig\").weight()")
    });
    let steps = joined(0..STEPS, |i| {
        format!(
            "fn step{i}(start: i64) i64 {{
    var x = start;
    var n: i64 = 0;
    while (n < 3) : (n += 1) x = @rem(x * {factor} + n, 1000003);
    return switch (classify(x)) {{
        .low => |value| value + {i},
        .high => |pair| pair.first + pair.second,
    }};
}}\n",
            factor = k % 89 + i + 2
        )
    });
    let calls = joined(0..STEPS, |i| format!("    x = step{i}(x);\n"));
    let text = format!(
        "const Pair = struct {{ first: i64, second: i64 }};
const Kind = union(enum) {{
    low: i64,
    high: Pair,
    pub fn name(_: Kind) []const u8 {{ return \"kind {k}\"; }}
}};
pub fn weight() i64 {{ return {weight}; }}
pub fn extra() i64 {{ return {extra}; }}
fn classify(x: i64) Kind {{
    if (@rem(x, 2) == 0) return .{{ .low = x }};
    return .{{ .high = .{{ .first = @divTrunc(x, 3), .second = {k} }} }};
}}
{steps}pub fn run(start: i64) i64 {{
    var x = start{weights};
{calls}    return x;
}}\n",
        weight = k % 7
    );
    (format!("m{k}.zig"), text)
}

pub fn zig_main(count: usize) -> Vec<(String, String)> {
    let imports = joined(1..=count, |k| {
        format!("const m{k} = @import(\"m{k}.zig\");\n")
    });
    let (parts, calls) = parts(
        count,
        |k| format!("    x = m{k}.run(x) + m{k}.extra();\n"),
        |number, body| {
            format!("fn part{number}(y: i64) i64 {{\n    var x = y;\n{body}    return x;\n}}\n")
        },
    );
    let print = r#"@import("std").debug.print("{d}\n", .{x});"#;
    let main = format!(
        "{imports}{parts}pub fn main() void {{\n    var x: i64 = 1;\n{calls}    {print}\n}}\n"
    );
    vec![("main.zig".into(), main)]
}

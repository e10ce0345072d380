//! A large program of many modules, for the benchmark of incremental builds.

pub const STEPS: usize = 11;
pub const CALLS_IN_A_PART: usize = 50;

/// Module `k` imports `k / 2` and `k - 1`, so nearly all depend on the first.
pub fn imported(k: usize) -> Vec<usize> {
    let mut used = vec![k / 2, k - 1];
    used.dedup();
    used.retain(|&other| other > 0);
    used
}

/// The name and the text of a file of some hundred lines. `extra` is the body of one function.
pub fn module(k: usize, extra: usize) -> (String, String) {
    let used = imported(k);
    let each = |text: &dyn Fn(&usize) -> String| used.iter().map(text).collect::<String>();
    let imports = each(&|j| format!("(import \"~/m{j}\" weight{j})\n"));
    let weights = each(&|j| format!(" weight{j}"));
    let step = |i| {
        format!(
            "(function (step{k}-{i} x) {{(-> I64 I64)}}
  @let1 total (ref x)
  (for n (iterator/range 0 3 1)
    (set! total (% (+ (* ~total {factor}) n) 1000003)))
  (match (classify{k} ~total)
    [(low{k} (let v)) (+ v {i})]
    [(high{k} (let p)) (+ (pair{k}/first p) (pair{k}/second p))]))\n\n",
            factor = k % 89 + i + 2
        )
    };
    let steps: String = (0..STEPS).map(step).collect();
    let calls: String = (0..STEPS).map(|i| format!(" step{k}-{i}")).collect();
    let text = format!(
        "{imports}(export run{k} weight{k} extra{k})

(derive (Eq DebugDisplay) record Pair{k} [first I64] [second I64])

(data Kind{k} (low{k} I64) (high{k} Pair{k}))

(instance Display.Kind{k} (Display Kind{k})
  (function (display! writer _kind) (display! writer \"kind {k}\")))

(function weight{k} {{I64}} {weight})

(function extra{k} {{I64}} {extra})

(function (classify{k} x) {{(-> I64 Kind{k})}}
  (if (= (% x 2) 0) (low{k} x) (high{k} (pair{k}: (/ x 3) {k}))))

{steps}(function (run{k} x) {{(-> I64 I64)}}
  (|> (+ x 0{weights}){calls}))\n",
        weight = k % 7
    );
    (format!("m{k}.llrl"), text)
}

pub fn main(count: usize) -> Vec<(String, String)> {
    let numbers: Vec<_> = (1..=count).collect();
    let (mut main, mut parts) = (String::new(), String::new());
    for &k in &numbers {
        main += &format!("(import \"~/m{k}\" run{k} extra{k})\n");
    }
    for (part, members) in numbers.chunks(CALLS_IN_A_PART).enumerate() {
        let call = |k| format!(" run{k} (+ extra{k})");
        let calls: String = members.iter().map(call).collect();
        main += &format!("(function (part{part} x) {{(-> I64 I64)}} (|> x{calls}))\n");
        parts += &format!(" part{part}");
    }
    main += &format!("(println! (|> 1{parts}))\n");
    vec![("main.llrl".into(), main)]
}

// Runs the grammar as VS Code does, and holds it to the compiler's lexer. `LLRL` names the compiler.

const assert = require("node:assert/strict");
const { isUtf8 } = require("node:buffer");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { before, test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const root = path.join(__dirname, "../../..");
let grammar;

before(async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => require("../llrl.tmLanguage.json"),
  });
  grammar = await registry.loadGrammar("source.llrl");
});

/** Those of `tokens.llrl`, by the start of a scope. */
const letters = Object.entries({
  comment: ";",
  string: "s",
  "constant.character": "c",
  "constant.language.boolean": "b",
  "constant.numeric": "n",
  "punctuation.section": "(",
});

function letterOf(scopes) {
  if (scopes.some((scope) => scope.startsWith("invalid"))) return "!";
  return letters.find(([start]) => scopes[1]?.startsWith(start))?.[1] ?? ".";
}

/** `expected` has the lexer's letter for each byte of the file. */
function checkFile(file, expected) {
  const text = fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  let [state, offset] = [textmate.INITIAL, 0];
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    const found = tokens.map(({ startIndex, endIndex, scopes }) =>
      letterOf(scopes).repeat(Buffer.byteLength(line.slice(startIndex, endIndex))),
    );
    const end = offset + Buffer.byteLength(line);
    const [ours, theirs] = [found.join(""), expected.slice(offset, end)];
    assert.ok(ours === theirs, `${file}:${index + 1}\n${line}\n${ours} grammar\n${theirs} lexer`);
    [state, offset] = [ruleStack, end + 1];
  }
  assert.equal(offset - 1, expected.length, `the length of ${file}`);
  assert.equal(state.depth, 1, `${file} ends inside a token`);
}

test("the grammar agrees with the lexer on every source of the tree", (context) => {
  const sourcesIn = (folder) =>
    fs
      .readdirSync(path.join(root, folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && /\.llrl$|^llrl\.package$/.test(entry.name))
      .map((entry) => path.join(entry.parentPath, entry.name));
  const sound = ["llrl-src", "examples", "docs/vscode/test"].flatMap(sourcesIn);
  // Some cases are meant to be unreadable.
  const cases = sourcesIn("tests").filter((file) => isUtf8(fs.readFileSync(file)));
  const files = [...sound, ...cases];
  const words = ["-p", `llrl:${path.join(root, "llrl-src")}`, "tokens.llrl"];
  const options = { cwd: __dirname, input: files.join("\n"), encoding: "utf8", maxBuffer: 1 << 28 };
  const answers = execFileSync(process.env.LLRL ?? "llrl", words, options).split("\n");
  let checked = 0;
  for (const [index, file] of files.entries()) {
    if (index >= sound.length && answers[index] === "unreadable") continue;
    checkFile(file, answers[index]);
    checked += 1;
  }
  assert.ok(sound.length > 400 && checked > sound.length, `only ${checked} files were checked`);
  context.diagnostic(`${checked} of ${files.length} files`);
});

test("words have the scopes of their roles", () => {
  for (const [line, word, scope] of [
    ["(function (area side) 1)", "function", "storage.type"],
    ["(function (area side) 1)", "area", "entity.name.function"],
    ["(data (tree A) leaf)", "tree", "entity.name.type"],
    ["(f x {I32})", "I32", "entity.name.type"],
    ["@let1 x 1", "let1", "keyword.other"],
    ["(when-match1 x y)", "when-match1", "keyword.control"],
    ["(when-ready x)", "when-ready", "meta.symbol"],
    ["(f if)", "if", "meta.symbol"],
    ["(box :width 1)", ":width", "entity.other.attribute-name.label"],
    ["($for1 $x (a))", "$for1", "keyword.control.directive"],
    ["(f)!", "!", "keyword.control"],
    ["(set! x 1)", "set!", "meta.symbol"],
    ['"a\\qb"', "\\q", "invalid.illegal.escape"],
  ]) {
    const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
    const token = tokens.find((it) => line.slice(it.startIndex, it.endIndex) === word);
    assert.equal(token?.scopes.at(-1), `${scope}.llrl`, `${word} in ${line}`);
  }
});

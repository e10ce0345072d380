// Unpacks `llrl.vsix` far from our `node_modules`, and runs it against a stand-in for VS Code.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "llrl-vsix-"));
after(() => fs.rmSync(scratch, { recursive: true }));
execFileSync("unzip", ["-q", path.join(__dirname, "../llrl.vsix"), "-d", scratch]);
const unpacked = (file) => path.join(scratch, "extension", file);
const manifest = require(unpacked("package.json"));

/** It has these members. Any other can be called, extended and searched for more. */
function standIn(members = {}) {
  return new Proxy(function () {}, {
    get(target, name) {
      if (Object.hasOwn(members, name)) return members[name];
      if (name === "then") return undefined;
      return typeof name === "symbol" || name in target ? target[name] : standIn();
    },
    apply: () => standIn(),
    // A subclass must get an object of its own.
    construct: (target, words, made) =>
      made.prototype === target.prototype ? standIn() : Reflect.construct(target, words, made),
  });
}

test("the package has each file that its manifest names", () => {
  const { languages, grammars } = manifest.contributes;
  const files = [...languages.map((it) => it.configuration), ...grammars.map((it) => it.path)];
  for (const file of files) JSON.parse(fs.readFileSync(unpacked(file), "utf8"));
  // Otherwise `#\(` would count as a bracket. VS Code keeps one of these entries for a scope.
  for (const { tokenTypes } of grammars) assert.equal(tokenTypes["constant.character"], "string");
  assert.ok(!fs.existsSync(unpacked("node_modules/vscode-textmate")));
});

test("the server starts once the workspace is trusted", async () => {
  const settings = new Map([["path", process.env.LLRL], ["arguments", []]]);
  const [providers, errors] = [[], []];
  let grantTrust;
  const workspace = {
    isTrusted: false,
    textDocuments: [],
    workspaceFolders: undefined,
    rootPath: undefined,
    getConfiguration: () => settings,
    onDidGrantWorkspaceTrust: (listener) => (grantTrust = listener),
  };
  const vscode = standIn({
    version: manifest.engines.vscode.replace("^", ""),
    workspace: standIn(workspace),
    window: standIn({
      tabGroups: standIn({ all: [] }),
      visibleTextEditors: [],
      showErrorMessage: async (message) => void errors.push(message),
    }),
    // The client registers these when the server has said what it can do.
    languages: standIn({ registerRenameProvider: () => (providers.push("rename"), standIn()) }),
  });
  const load = Module._load;
  Module._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));
  const extension = require(unpacked(manifest.main));

  await extension.activate({ subscriptions: [] });
  assert.deepEqual(providers, []);
  workspace.isTrusted = true;
  await grantTrust();
  await extension.deactivate();
  assert.deepEqual({ providers, errors }, { providers: ["rename"], errors: [] });

  settings.set("path", path.join(scratch, "missing"));
  await grantTrust();
  await extension.deactivate();
  assert.match(errors.join("\n"), /Cannot start .*missing.*llrl\.server\.path/);
});

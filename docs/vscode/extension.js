// Runs `llrl lsp` for the llrl files of a window.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

// Starts and stops wait for each other, so that there are never two servers.
let lastChange = Promise.resolve();

function inTurn(change) {
  lastChange = lastChange.then(change, change);
  return lastChange;
}

async function start() {
  // To check a file runs its macros, with the user's rights.
  if (!vscode.workspace.isTrusted) return;
  const settings = vscode.workspace.getConfiguration("llrl.server");
  const command = settings.get("path") || "llrl";
  const server = { command, args: ["lsp", ...settings.get("arguments")] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "llrl" }));
  client = new LanguageClient("llrl", "llrl", server, { documentSelector });
  try {
    await client.start();
  } catch (error) {
    vscode.window.showErrorMessage(
      `Cannot start "${command} lsp": ${error.message ?? error}. ` +
        "Install llrl, or check the settings llrl.server.path and llrl.server.arguments.",
    );
  }
}

async function stop() {
  const stopping = client;
  client = undefined;
  // This fails for a server that never started, which the user has been told of.
  await stopping?.dispose().catch(() => {});
}

function restart() {
  return inTurn(() => stop().then(start));
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.commands.registerCommand("llrl.restartServer", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("llrl.server")) restart();
    }),
  );
  return inTurn(start);
};

exports.deactivate = () => inTurn(stop);

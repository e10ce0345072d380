-- Renames `diagnostic/new` throughout the compiler, with the server in $LLRL. Fails with status 1.

local function rename()
  vim.o.hidden = true
  vim.cmd("edit llrl-src/compiler/resolve/labels.llrl")
  local id = vim.lsp.start_client({ cmd = { vim.env.LLRL, "lsp" }, root_dir = vim.fn.getcwd() })
  vim.lsp.buf_attach_client(0, id)
  local client = vim.lsp.get_client_by_id(id)
  assert(vim.wait(170000, function() return client.initialized end, 10))
  assert(vim.fn.search("diagnostic/new") > 0)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  params.newName = "fresh-diagnostic"
  local response = assert(client.request_sync("textDocument/rename", params, 170000, 0))
  assert(not response.err, vim.inspect(response.err))
  vim.lsp.util.apply_workspace_edit(response.result, "utf-16")
  vim.cmd("wall")
end

local fine, fault = xpcall(rename, debug.traceback)
if not fine then
  io.stderr:write(fault, "\n")
  vim.cmd("cquit")
end
vim.cmd("qall!")

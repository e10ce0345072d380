-- Edits a project in Neovim, which has been set up as docs/editors.md says. Fails with status 1.

local function await(what, condition)
  assert(vim.wait(170000, condition, 10), "in vain: waiting for " .. what)
end

local function same(found, expected)
  assert(vim.deep_equal(found, expected), vim.inspect(found) .. " is not " .. vim.inspect(expected))
end

local function ask(method, params)
  local client = vim.lsp.get_client_by_id(vim.g.llrl_client)
  local response = assert(client.request_sync(method, params, 170000, 0))
  assert(not response.err, vim.inspect(response.err))
  return response.result
end

local function ask_at(method, pattern)
  assert(vim.fn.search(pattern, "cw") > 0, pattern)
  return ask(method, vim.lsp.util.make_position_params(0, "utf-16"))
end

local function word_here()
  return vim.api.nvim_get_current_line():sub(vim.fn.col(".")):match("[^%s()]+")
end

local function set_line(buffer, number, text)
  vim.api.nvim_buf_set_lines(buffer, number - 1, number, false, { text })
end

local function edit()
  vim.cmd("edit main.llrl")
  local main = vim.api.nvim_get_current_buf()
  local function faults()
    return vim.diagnostic.get(main, { severity = vim.diagnostic.severity.ERROR })
  end
  same({ vim.bo.fileformat, vim.bo.bomb }, { "dos", true })

  -- Neovim turns the columns into bytes, so this checks them independently.
  await("the fault in the file", function() return #faults() == 1 end)
  local fault, line = faults()[1], vim.api.nvim_buf_get_lines(main, 2, 3, true)[1]
  same({ fault.lnum, line:sub(fault.col + 1, fault.end_col) }, { 2, "aera" })
  set_line(main, 3, (line:gsub("aera", "area")))
  await("the fault to go", function() return #faults() == 0 end)

  same(ask_at("textDocument/hover", "area 2").contents.value,
    "```llrl\n(function (area side) {(-> I32 I32)})\n```\n\nOf a square.")
  vim.lsp.util.jump_to_location(ask_at("textDocument/definition", "area 2"), "utf-16")
  same({ vim.fn.expand("%:t"), word_here() }, { "größe 1.llrl", "area" })

  local shapes = vim.api.nvim_get_current_buf()
  set_line(shapes, 3, '(function (area side) {(-> String I32)} 0)')
  await("the unsaved import to count", function() return #faults() == 1 end)
  set_line(shapes, 3, "(function (area side) {(-> I32 I32)} 0)")
  await("the import to be mended", function() return #faults() == 0 end)

  vim.api.nvim_set_current_buf(main)
  vim.lsp.util.jump_to_location(ask_at("textDocument/definition", "option/unwrap"), "utf-16")
  same({ vim.fn.expand("%:t"), word_here() }, { "option.llrl", "option/unwrap" })
  assert(ask_at("textDocument/hover", "fallback").contents.value:find("fallback {", 1, true))
  same(vim.diagnostic.get(0), {})

  vim.api.nvim_set_current_buf(main)
  local document = vim.lsp.util.make_text_document_params()
  local symbols = ask("textDocument/documentSymbol", { textDocument = document })
  same({ #symbols, symbols[1].name }, { 1, "half" })
  local edits = ask("textDocument/formatting", vim.lsp.util.make_formatting_params())
  vim.lsp.util.apply_text_edits(edits, main, "utf-16")
  assert(vim.fn.search("area 2", "cw") > 0)
  local place = vim.lsp.util.make_position_params(0, "utf-16")
  place.newName = "room"
  vim.lsp.util.apply_workspace_edit(ask("textDocument/rename", place), "utf-16")
  same(vim.api.nvim_buf_get_lines(shapes, 0, 1, true), { "(export room)" })
  vim.cmd("write")

  set_line(main, 2, "(function (half whole) (/ who ")
  local offered = ask_at("textDocument/completion", "who\\zs ").items
  same(offered[1].label, "whole")
end

local fine, fault = xpcall(edit, debug.traceback)
if not fine then
  io.stderr:write(fault, "\n")
  vim.cmd("cquit")
end
io.stdout:write("edited\n")
vim.cmd("qall!")

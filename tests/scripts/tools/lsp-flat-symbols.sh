# The language server sends flat symbols, each with a location, to a client that has not declared hierarchical ones.
# llrl only
text='; Doubles.\n(function (twice n) {(-> I32 I32)} (* n 2))\n(data Shape dot line)\n(println! (twice 1))\n'
printf "$text" >main.llrl
document="\"uri\":\"file://$PWD/main.llrl\""
send() { local body="{\"jsonrpc\":\"2.0\",$1}"; printf 'Content-Length: %d\r\n\r\n%s' "$(printf %s "$body" | wc -c)" "$body"; }
{
  send '"id":1,"method":"initialize","params":{"processId":null,"rootUri":null,"capabilities":{}}'
  send '"method":"initialized","params":{}'
  send '"method":"textDocument/didOpen","params":{"textDocument":{'"$document"',"languageId":"llrl","version":1,"text":"'"$text"'"}}'
  send '"id":2,"method":"textDocument/documentSymbol","params":{"textDocument":{'"$document"'}}'
  send '"id":3,"method":"shutdown"'
  send '"method":"exit"'
} >in
timeout -k 1 15 $LLRL lsp <in >out
answer=$(sed 's/Content-Length/\n/g' out | grep -E '"id": ?2[,}]')
grep -q twice <<<"$answer" || { echo "the answer does not name the function: $answer"; exit 1; }
grep -q '"location"' <<<"$answer" && ! grep -q '"children"' <<<"$answer" ||
  { echo "the client lacks hierarchicalDocumentSymbolSupport, and got a tree of DocumentSymbol"; exit 1; }

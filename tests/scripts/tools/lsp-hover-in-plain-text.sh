# The language server sends no Markdown in a hover to a client that takes only plain text.
# llrl only
text='; Doubles.\n(function (twice n) {(-> I32 I32)} (* n 2))\n(data Shape dot line)\n(println! (twice 1))\n'
printf "$text" >main.llrl
document="\"uri\":\"file://$PWD/main.llrl\""
send() { local body="{\"jsonrpc\":\"2.0\",$1}"; printf 'Content-Length: %d\r\n\r\n%s' "$(printf %s "$body" | wc -c)" "$body"; }
{
  send '"id":1,"method":"initialize","params":{"processId":null,"rootUri":null,"capabilities":{"textDocument":{"hover":{"contentFormat":["plaintext"]}}}}'
  send '"method":"initialized","params":{}'
  send '"method":"textDocument/didOpen","params":{"textDocument":{'"$document"',"languageId":"llrl","version":1,"text":"'"$text"'"}}'
  send '"id":2,"method":"textDocument/hover","params":{"textDocument":{'"$document"'},"position":{"line":3,"character":13}}'
  send '"id":3,"method":"shutdown"'
  send '"method":"exit"'
} >in
timeout -k 1 15 $LLRL lsp <in >out
answer=$(sed 's/Content-Length/\n/g' out | grep -E '"id": ?2[,}]')
grep -q twice <<<"$answer" || { echo "the answer does not name the function: $answer"; exit 1; }
! grep -Eq '"markdown"|```' <<<"$answer" || { echo "the client declared only plaintext, and the hover is Markdown"; exit 1; }

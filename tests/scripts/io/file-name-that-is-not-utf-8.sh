# A Latin-1 file name gives U+FFFD for each foreign byte, and still opens its file.
mkdir tree
echo found >"tree/$(printf 'a\377\303.jpg')" || exit 77
cat >main.llrl <<'L'
(import "std/fs" read-file!)
(import "std/io" _)
(for name (with-directory! "tree" (^1 (ok (collect (directory/entries! %1)) {(Array String)})))!
  (print! (string/from-chars (string/chars name)) " " (read-file! (string "tree/" name))!))
L
shown=$($LLRL main.llrl)
[ "$shown" = 'a��.jpg found' ] || { echo "it printed: $shown"; exit 1; }

# Hash tables have another seed in each run, and neither an executable nor its output shows that.
cat >letters.llrl <<'END'
(export letters)
(macro (letters call) (ok (s:string (string/join "" (hash-set "x" "q" "b" "m" "q")))))
END
cat >main.llrl <<'END'
(import "std/internal/table-hash" _)
(import "std/persistent/hash-map" [lasting/_ hash-map/_])
(import "~/letters" _)
(eprintln! (table-hash (process-seed) 1) " " (table-hash (process-seed) 2))
(print! (letters) " " (string/join "" (hash-set "x" "q" "b" "m" "q")) " ")
(let1 words (array "a" "of" "the" "order" "persists" "throughout" "each-run-and-each-release")
  (println! (string/join " " (lasting/keys (lasting/collect (it/zip words words))))))
END
for run in 1 2; do
  LLRL_CACHE=$PWD/cache$run $LLRL -o program$run main.llrl || exit 1
  got=$(./program$run 2>hashes$run)
  [ "$got" = "xqbm xqbm persists each-run-and-each-release the throughout a order of" ] ||
    { echo "the program said: $got"; exit 1; }
done
cmp program1 program2 || exit 1
! cmp -s hashes1 hashes2 || { echo "both runs had the hashes $(cat hashes1)"; exit 1; }

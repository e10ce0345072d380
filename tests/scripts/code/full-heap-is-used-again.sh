# `catch-panic` catches the "out of memory" of a full heap each time, and what dies is used again.
cat >main.llrl <<'END'
(import "std/panic" _)
(data List nil (cons I64 List))
(function (fill! list) {(-> (Ref List) unit)} (loop (set! list (cons 1 ~list))))
(function (report work) {(-> (-> unit) unit)}
  (ignore (println! (panic/message (result/force-err (catch-panic work))))))
(function (count-strings) {(-> U64)}
  (vector/length (collect (it/map (^1 (string %1)) (iterator/range 0 100000 1)))))

; The cells die with the panic.
(for _ (iterator/range 0 2 1)
  (report (^0 (fill! (ref nil))))
  (println! (count-strings)))

; The cells outlive the panic, so the report is made on a heap that is still full.
(let1 list (ref nil)
  (report (^0 (fill! list)))
  (report (^0 (fill! list)))
  (set! list nil)
  (println! (count-strings)))
END
$LLRL -o program main.llrl || exit 1
full="out of memory"
# What is left for the collector's own tables differs from one limit to the next.
for kilobytes in 30000 41000 77777; do
  got=$(ulimit -v $kilobytes; ./program 2>&1)
  [ "$(echo $got)" = "$full 100000 $full 100000 $full $full 100000" ] ||
    { echo "in $kilobytes KB the program said:" $got; exit 1; }
done

# A macro that read through a link is run again by the next build, also if the link was swapped while the first build ran.
# llrl only
[ -d /proc/self/fd ] || exit 77
printf old >one; printf new >two; ln -s one setting
touch busy
cat >settings.llrl <<'E'
(import "std/fs" read-file!)
(import "std/io" with-file!)
(export setting)
(function (look) {(-> String)} (result/unwrap "missing" (read-file! "setting")))
; Gives what it saw first. It then holds `busy` open until the change has been made.
(macro (setting call)
  @let1 seen (look)
  (with-file! "busy" "r" @lambda (file)
    (while (ne? (look) "new")
      (for (let n) (iterator/range 0 100000 1) (string n)))
    (ok unit))
  (ok (s:string seen)))
E
printf '%s\n' '(import "~/settings" setting)' '(println! (setting))' >main.llrl
sleep 0.3
$LLRL -o first main.llrl & build=$!
for _ in $(seq 120); do
  ls -l /proc/$build/fd 2>/dev/null | grep -q '/busy$' && break
  kill -0 $build 2>/dev/null || break
  sleep 0.05
done
ln -s two next; mv -T next setting
wait $build || { echo "the first build failed"; exit 1; }
timeout 10 $LLRL -o second main.llrl || { echo "the second build failed"; exit 1; }
got=$(./second)
[ "$got" = new ] || { echo "the link was swapped, but a later build gives '$got' from the cache, and not 'new'"; exit 1; }

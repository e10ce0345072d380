# A macro's missing file in the folder of the output does not make every build stale.
command -v make >/dev/null || exit 77
cat >settings.llrl <<'L'
(import "std/fs" read-file!)
(export setting)
(macro (setting call) (ok (s:string (result/unwrap "default" (read-file! "setting")))))
L
printf '%s\n' '(import "~/settings" setting)' '(println! (setting))' >main.llrl
printf 'prog:\n\t@echo rebuilt\n-include prog.d\n' >Makefile
unset MAKEFLAGS MFLAGS MAKELEVEL
for build in cold cached; do
  $LLRL --dep-file prog.d -o prog main.llrl || exit 1
  grep -qx '\.:' prog.d || { echo "the $build build does not list the folder"; exit 1; }
  make -q prog || { echo "the $build build is stale at once"; exit 1; }
done

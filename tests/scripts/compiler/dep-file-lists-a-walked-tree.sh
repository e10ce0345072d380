# With --dep-file, Make builds again when a file changes whose `link-status!` a macro took, and else does not.
command -v make >/dev/null || exit 77
cat >size.llrl <<'END'
(import "std/fs" file-status/size)
(import "std/walk" walk-tree)
(export size)
(function (size-of-entry entry)
  (with1 (: _ (let status)) entry (file-status/size (result/force status))))
(macro (size _) (ok (s:string (string (it/sum (it/map size-of-entry (it/skip 1 (walk-tree "data"))))))))
END
echo '(import "~/size" size) (println! (size))' >main.llrl
mkdir data
printf 12 >data/file
ln -s nowhere data/link
$LLRL --dep-file prog.d -o prog main.llrl && [ "$(./prog)" = 9 ] || { echo "the program is wrong"; exit 1; }
printf 'prog:\n\t@echo rebuilt\n-include prog.d\n' >Makefile
unset MAKEFLAGS MFLAGS MAKELEVEL
touch -d '2 hours ago' *.llrl data data/file; touch -d '1 hour ago' prog
[ -z "$(make -s prog 2>&1)" ] || { echo "nothing has changed, and make builds again"; exit 1; }
printf 3 >>data/file
[ "$(make -s prog 2>&1)" = rebuilt ] || { echo "a file has grown, and make keeps the stale program"; exit 1; }

# Floats are read and written with a point, also in a locale with a decimal comma.
command -v localedef >/dev/null || exit 77
printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n' >definition
mkdir locales
localedef -c -i ./definition -f ANSI_X3.4-1968 locales/comma >/dev/null 2>&1
[ -f locales/comma/LC_NUMERIC ] || exit 77
cat >main.llrl <<'L'
(import "std/format" format)
(import "std/json" _)
(import "std/memory" ptr:null)
(c-function setlocale {(-> I32 (Ptr U8) (Ptr U8))} "setlocale")
(function LC_NUMERIC {I32} 1)
(assert (ne? (setlocale LC_NUMERIC (string/c-compatible-ptr "comma")) ptr:null))
(println! (result/force (json/parse "[2.5]")) " " 0.5 (format " {:.1e} {:.1}" 1.5 1e20))
L
$LLRL -o program main.llrl || exit 1
shown=$(LOCPATH=$PWD/locales ./program)
[ "$shown" = '[2.5] 0.5 1.5e0 100000000000000000000.0' ] || { echo "it printed: $shown"; exit 1; }

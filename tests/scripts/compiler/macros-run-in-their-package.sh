# In a package, macros run in the folder of the package whose module calls them, wherever llrl starts.
# llrl only
mkdir -p app/notes geo
echo '(package app (dependency geo (path "../geo")))' >app/llrl.package
cat >geo/embed.llrl <<'X'
(import "std/fs" read-file!)
(export motto)
(macro (motto _) (ok (s:string (result/unwrap "none" (read-file! "motto.txt")))))
X
echo '(import "~/embed" motto) (export theirs) (function theirs (motto))' >geo/lib.llrl
cat >app/main.llrl <<'X'
(import "geo/embed" motto)
(import "geo/lib" theirs)
(import "std/fs" read-file!)
(println! (motto) " " theirs " " (result/unwrap "none" (read-file! "motto.txt")))
X
printf onward >app/motto.txt
printf upward >geo/motto.txt
printf below >app/notes/motto.txt
sleep 0.2 # Files as young as the build are not cached.

expect() { # FOLDER OUTPUT COMMAND
  said=$(cd "$1" && eval "$3" 2>&1)
  [ "$said" = "$2" ] || { echo "in $1, '$3' says: $said"; exit 1; }
}
expect app 'onward upward onward' '$LLRL run'
expect app/notes 'onward upward below' '$LLRL run'
expect . 'onward upward none' '$LLRL run --root app'
expect app/notes '"onward" {String}' 'echo "(import \"geo/embed\" _) (motto)" | $LLRL repl'
# Without a manifest they run where llrl does.
expect app/notes 'below below below' '$LLRL --root .. -p geo:../../geo ../main.llrl'

expect app/notes 'onward upward below' '$LLRL build && ../build/app'
printf sideways >geo/motto.txt
expect app/notes 'onward sideways below' '$LLRL build && ../build/app'
expect app/notes '../../geo/motto.txt:' '$LLRL build --dep-file d && grep "^[^ ]*geo/motto.txt:" d'

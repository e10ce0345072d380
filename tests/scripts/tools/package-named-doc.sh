# A package named `doc` can be both built and documented, in either order.
# llrl only
set -e
$LLRL new doc
cd doc
$LLRL doc
$LLRL build
$LLRL doc
[ "$(build/doc)" = 'Hello, world!' ]
grep -q greeting build/doc-pages/index.html

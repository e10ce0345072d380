# `llrl update` moves the named dependencies, or all, to where their tags now are. It moves none if one fails.
# llrl only
. "$HERE/versions.bash"
geo1=$(release geo 1) kit1=$(release kit 1)
git -C ../kit tag -a -m first v1
# manifest GEO KIT
manifest() {
  echo "(package app ; was $geo1
  (dependency geo (git \"../geo\" \"$1\"))
  (dependency near (path \"../dep\"))
  (dependency held (git \"../geo\" \"$geo1\" \"$geo1\"))
  (test-dependency kit (git \"../kit\" ; é
                            \"$2\" \"v1\")))"
}
manifest "$geo1" "$kit1" >llrl.package
geo2=$(release geo 2) kit2=$(release kit 2)
[ "$($LLRL update kit)" = 'nothing to update' ]
git -C ../kit tag -f -a -m moved v1
release kit 3

mv ../kit ../away
fails 'llrl.package:5:3' update
mv ../away ../kit
fails 'no dependency `other`' update geo other
fails '`near` is a folder' update near

[ "$($LLRL update kit)" = "kit: $kit1 -> $kit2" ]
holds "$(manifest "$geo1" "$kit2")\n"
manifest "$geo1" "$kit1" >llrl.package
$LLRL update
holds "$(manifest "$geo2" "$kit2")\n"
[ "$($LLRL run)" = 2 ]

# A dependency has the bytes, modes and links of its commit, whatever attributes, filters and settings say.
# llrl only
. "$HERE/setup.bash"
printf 'one\ntwo\n' | tee dep/a.crlf dep/A.CRLF dep/a.wide dep/a.hidden dep/tool >/dev/null
printf 'one\r\ntwo\r\n' >dep/dos.txt
chmod +x dep/tool
printf '*.crlf text eol=crlf\n*.wide working-tree-encoding=UTF-16\n*.hidden export-ignore\n' >dep/.gitattributes
mkdir -p dep/.git/info
echo '* -text !working-tree-encoding' >dep/.git/info/attributes # So the commit has these very bytes.
depend ../dep

echo '* ident filter=shout' >home/.config/git/attributes
for setting in 'filter.shout.smudge=tr a-z A-Z' filter.shout.required=true core.autocrlf=true core.eol=crlf \
  core.symlinks=false core.fileMode=false core.ignoreCase=true core.sparseCheckout=true core.bare=true \
  submodule.recurse=true core.fsyncObjectFiles=true "core.fsmonitor=touch $PWD/ran"; do
  git config --global "${setting%%=*}" "${setting#*=}"
done
GIT_TRACE=1 GIT_ATTR_SOURCE=nowhere GIT_NAMESPACE=other runs 'with the settings'
diff -r --no-dereference -x .git dep "$fetched"
[ -x "$fetched/tool" ] && [ ! -x "$fetched/dos.txt" ] || { echo 'a mode has changed'; exit 1; }
[ ! -e ran ] || { echo 'the monitor of files ran'; exit 1; }

# What the user's configuration says about URLs and access holds, in a file or in the environment.
# llrl only
. "$HERE/setup.bash"
# The real ssh never runs.
mkdir bin
ln -s /bin/false bin/ssh
PATH=$PWD/bin:$PATH
depend short:dep
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.$PWD/.insteadOf" GIT_CONFIG_VALUE_0=short: runs 'by the environment'

rm -r app/.dependencies
# This stands in for ssh. It connects to nothing, and wants a token.
printf '#!/bin/sh\n[ "$GIT_TOKEN" = secret ] && eval "git ${2#git-}"\n' >login
chmod +x login
git config --global "url.host.invalid:$PWD/.insteadOf" short:
GIT_SSH_COMMAND=$(printf %q "$PWD/login") GIT_SSH_VARIANT=simple GIT_TOKEN=secret runs 'by the file'

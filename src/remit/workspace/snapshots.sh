# Runs in the sandbox, in a checkout. GIT_DIR is Remit's own, START is the commit that was checked out, and the
# arguments are the submodules that were left empty. The checkout's own .git is read, and its settings never are.
set -e

add_all() {
    # Only where it is needed: any chmod makes git read the file again, and makes an overlay copy it.
    find . -type d ! -perm -700 -exec chmod -R u+rwX {} \; -prune -o -type f ! -perm -600 -exec chmod u+rw {} + \
        2>/dev/null || true
    find . -path ./.git -prune -o -type p \( -name .gitignore -o -name .gitattributes -o -path '*/.git/*' \) \
        -print -exec rm {} \; >"$GIT_DIR/trouble"
    git -c core.fsmonitor=false -c advice.addEmbeddedRepo=false add --all --ignore-errors 2>"$GIT_DIR/said" ||
        cat "$GIT_DIR/said" >>"$GIT_DIR/trouble"
}

list_ignored() {
    git -c core.fsmonitor=false ls-files -z --others --exclude-from="$GIT_DIR/info/litter"
}

before() {
    add_all
    list_ignored >"$GIT_DIR/ignored-before"
    git write-tree --missing-ok >"$GIT_DIR/before"
}

# "asked" lists planned paths that look like litter.
after() {
    rm -rf "$GIT_DIR/places" "$GIT_DIR/staged" "$GIT_DIR/theirs"
    add_all
    if [ -f .git/objects/info/alternates ]; then
        find .git -type p -exec rm {} +
        follow_their_index
        find_places
    fi
    list_ignored >"$GIT_DIR/ignored"
    if [ -s "$GIT_DIR/asked" ]; then
        xargs -0 git --literal-pathspecs ls-files -z --others -- <"$GIT_DIR/asked" >>"$GIT_DIR/ignored"
    fi
    for submodule; do
        find "./$submodule" -name .git -prune -o ! -type d -print0 2>/dev/null || true
    done >"$GIT_DIR/in-empty-submodules"
    git write-tree --missing-ok >"$GIT_DIR/after"
}

# "asked" lists the ignored files that are wanted after all.
ignored() {
    rm -f "$GIT_DIR/ignored-index"
    export GIT_INDEX_FILE="$GIT_DIR/ignored-index"
    git update-index --add --remove -z --stdin <"$GIT_DIR/asked"
    git ls-files -z --stage >"$GIT_DIR/ignored-entries"
}

staged() {
    GIT_INDEX_FILE=.git/index git diff-index --cached -z "$@" "$START" 2>/dev/null || true
}

# Where a file is ignored, only the builder's own index says whether it is to be tracked.
follow_their_index() {
    [ -f .git/index ] || return 0
    staged --no-renames --ignore-submodules=none >"$GIT_DIR/staged"
    [ -s "$GIT_DIR/staged" ] || return 0
    staged --name-only --diff-filter=A | git update-index --add --remove --replace -z --stdin 2>/dev/null || true
    staged --name-only --diff-filter=D | git check-ignore --no-index -z --stdin |
        git update-index --force-remove -z --stdin || true
}

# Git on the builder's refs and objects, with Remit's settings.
theirs() {
    GIT_OBJECT_DIRECTORY="$GIT_DIR/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="$GIT_DIR/theirs/objects" \
        git --git-dir="$GIT_DIR/theirs" -c core.fsmonitor=false "$@" 2>/dev/null
}

find_places() {
    [ -d .git/logs ] || [ -d .git/worktrees ] || [ -s "$GIT_DIR/staged" ] || return 0
    mkdir "$GIT_DIR/theirs"
    cp -R "$GIT_DIR/config" "$GIT_DIR/info" "$GIT_DIR/theirs"
    cp .git/HEAD "$GIT_DIR/theirs" || return 0
    for name in refs packed-refs logs objects shallow; do
        ln -s "$PWD/.git/$name" "$GIT_DIR/theirs/$name"
    done
    (list_places || true) | while read -r commit kind name; do
        # What the checkout came with is not this builder's, and what its HEAD holds is in its files.
        if git cat-file -e "$commit" 2>/dev/null && [ "$kind" != worktree ]; then continue; fi
        if [ "$kind" != history ] && theirs merge-base --is-ancestor "$commit" HEAD; then continue; fi
        if printf '%s\n^%s\n' "$commit" "$START" | theirs pack-objects --revs "$GIT_DIR/objects/pack/pack" >/dev/null
        then echo "$commit $kind $name"; fi
    done >"$GIT_DIR/places"
    rm -rf "$GIT_DIR/theirs"
}

list_places() {
    theirs rev-list --walk-reflogs refs/stash | sed 's/$/ stash a stash/'
    theirs for-each-ref --format='%(objectname) branch the branch %(refname:short)' refs/heads refs/remotes
    sed -n 's/^\([0-9a-f]*\) .*checkout: moving from [0-9a-f]\{40,\} to .*/\1 branch a commit on no branch/p' \
        .git/logs/HEAD 2>/dev/null
    for link in .git/worktrees/*/gitdir; do
        [ -f "$link" ] && commit_of_worktree "$(dirname "$(cat "$link")")" "$(cat "${link%gitdir}HEAD")"
    done
    sed -n 's/^[0-9a-f]* \([0-9a-f]*\) .*[0-9]\{4\}.commit.*/\1 history a commit that it took back/p' \
        .git/logs/HEAD 2>/dev/null | tail -n 1
    cp .git/index "$GIT_DIR/theirs/index" && tree=$(theirs write-tree) &&
        echo "$(theirs commit-tree -m Staged -p "$START" "$tree") history git's index"
}

commit_of_worktree() (
    cd "$1" 2>/dev/null && head=$(theirs rev-parse --verify "${2#ref: }") && theirs read-tree "$head" &&
        theirs add --all && commit=$(theirs commit-tree -m Files -p "$head" "$(theirs write-tree)") &&
        echo "$commit worktree the working tree $1"
)

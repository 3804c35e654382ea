# Usage: gather.sh REPORT COMMAND...
# Runs Maven or Gradle, then copies the JUnit files that it wrote to beside REPORT, and lists them and the sources there.
report=$1
shift

{ "$@" 2>&1; echo $? >"$report.code"; } | tee "$report.log"
code=$(cat "$report.code")
# With --fail-never, Maven exits with 0. It prints the first of these unless it is quiet, and the second unless it debugs.
if tail -n 30 "$report.log" | grep -Eq 'Build failures were ignored|Re-run Maven using the'; then code=1; fi
rm -f "$report.code" "$report.log"

written=$(find . -type f -name 'TEST-*.xml' -newer "$report" \
    \( -path '*/surefire-reports/*' -o -path '*/failsafe-reports/*' -o -path '*/test-results/*' \) | LC_ALL=C sort)
number=0
printf '%s\n' "$written" | while IFS= read -r file; do
    [ -n "$file" ] || continue
    number=$((number + 1))
    cp "$file" "$report.$number.xml"
    printf '%s.xml\t%s\n' "$number" "$file"
done >"$report"
find . -type f -path '*/src/*' \( -name '*.java' -o -name '*.kt' -o -name '*.groovy' -o -name '*.scala' \) >"$report.sources"
exit "${code:-1}"

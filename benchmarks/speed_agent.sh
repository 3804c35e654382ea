#!/bin/sh
# The stand-in agent of both tools: speed_agent.sh FOLDER ITEMS SECONDS [ROLE PROMPT]
# Remit names the role in the environment, and stargate in the arguments.
log=$1/seats items=$2 seconds=$3 role=${REMIT_ROLE:-$4}
case $role in
  developer) item=${PWD##*/} ;;
  *) case $REMIT_ITEM in *.*) item=$REMIT_ITEM ;; *) item=- ;; esac ;;
esac
echo "$role $item" >>"$log"
case $seconds/$role in
  0/* | clash/* | asleep/lead) ;;
  asleep/*) sleep 600 ;;
  *) sleep "$seconds" ;;
esac

if [ -e value_0.py ]; then ending=py tests=test; else ending=sh tests=tests/test; fi

each() {
  n=1
  while [ $n -le "$items" ]; do
    [ $n = 1 ] || printf ,
    "$1"
    n=$((n + 1))
  done
}

planned() {
  printf '{"title":"Add value %s","delivers":"One more value.","kind":"feature","tier":"light",' $n
  printf '"paths":["value_%s.%s","%s_%s.%s","port_%s.txt"]}' $n $ending $tests $n $ending $n
}

task() {
  printf '{"id":"t%s","task":"Add a value."}' $n
}

build() {
  echo "VALUE=$1" >"value_$1.$ending"
  if [ $ending = py ]; then
    printf 'import unittest, value_%s as value\n' "$1"
    printf 'class Value(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(value.VALUE, %s)\n' "$1"
  else
    printf '. ./value_%s.sh\n[ "$VALUE" = %s ]\n' "$1" "$1"
  fi >"${tests}_$1.$ending"
}

# Two items each pass alone, and break an old test together. The one that is sent back gives way.
claim_the_port() {
  case $seconds/$1 in
    clash/3 | clash/7) if [ -e "value_$1.$ending" ]; then rm "port_$1.txt"; else echo >"port_$1.txt"; fi ;;
  esac
}

case $role in
  lead) printf '{"items":['; each planned; echo ']}' ;;
  builder) claim_the_port "${item#*.}"; build "${item#*.}"; echo '{"outcome":"done","summary":"Added it."}' ;;
  architect)
    case $5 in
      *"bare JSON object"*) printf '{"name":"values","tasks":['; each task; echo ']}' ;;
      *) printf 'NAME: value\n\nAdd a value.\n' ;;
    esac ;;
  developer | fixer) build $$; echo done ;;
  reviewer) echo '{"verdict":"APPROVED","findings":[]}' ;;
  *) echo '{"verdict":"pass"}' ;;
esac

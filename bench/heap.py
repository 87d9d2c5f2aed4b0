"""Figures about the heap that holds code in memory."""

from harness.process import run
from report import Column, Summary, Table
from session import Session


def heap(session: Session) -> None:
    """a million small loads and their memory; calls among functions loaded one by one"""
    program = session.helper("heap", *session.library)
    loaded, overhead, seconds, together, apart = map(float, run([program]).split())
    table = Table("The code heap", Column("figure", 2, Summary.NONE))
    table.add("loads, of 10^6", loaded)
    table.add("bytes beyond", overhead)
    table.add("us from text", 1e6 * seconds)
    table.add("call ns, module", 1e9 * together)
    table.add("call ns, apart", 1e9 * apart)
    table.add("apart / module", apart / together)

"""A script that was written for Score-P's bindings."""
import types

import scorep.instrumenter
import scorep.user


def plain():
    pass


@scorep.user.region()
def always():
    plain()


@scorep.user.region("named")
def named():
    scorep.user.parameter_int("signed", -3)
    scorep.user.parameter_uint("unsigned", 2 ** 63)
    scorep.user.parameter_string("text", "fast")


@scorep.instrumenter.disable()
def unseen():
    always()


scorep.user.region_begin("outer", __file__, 7)
always()
named()
scorep.user.region_end("outer")
with scorep.instrumenter.disable("quiet"):
    always()
    with scorep.instrumenter.enable():
        plain()
    plain()
scorep.instrumenter.unregister()
unseen()
library = types.ModuleType("library")
exec("def routine(): return 5", vars(library))
assert scorep.user.instrument_module(library).routine() == 5
scorep.instrumenter.register()
scorep.user.rewind_begin("rewound")
scorep.user.rewind_end("rewound", True)
scorep.user.disable_recording()
with scorep.user.region("never"):
    plain()
scorep.user.enable_recording()
scorep.user.reregister_exit_handler()
print("done")

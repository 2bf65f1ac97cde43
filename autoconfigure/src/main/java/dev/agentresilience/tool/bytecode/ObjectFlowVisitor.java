package dev.agentresilience.tool.bytecode;

import dev.agentresilience.tool.bytecode.CallSite.Member;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Follows the objects of one method through its stack and its variables, in one pass. Spring's copy
 * of ASM lacks the package that would do this.
 */
final class ObjectFlowVisitor extends MethodVisitor {
  static final Set<String> INJECTING =
      Set.of(
          "Lorg/springframework/beans/factory/annotation/Autowired;",
          "Ljakarta/annotation/Resource;",
          "Ljakarta/inject/Inject;");

  private final ApplicationCode code;
  private final Member method;
  private final Map<Label, Slots> joins = new HashMap<>();
  private final Map<Label, List<Label>> handlers = new HashMap<>();

  private Slots now = new Slots();
  private boolean fallsThrough = true;
  private boolean injects;
  private Label label = new Label();
  private int line;

  /** A long or a double takes two. */
  private record Slots(List<TrackedObject> variables, List<TrackedObject> stack) {
    Slots() {
      this(new ArrayList<>(), new ArrayList<>());
    }
  }

  ObjectFlowVisitor(ApplicationCode code, Member method, int access) {
    super(SpringAsmInfo.ASM_VERSION);
    this.code = code;
    this.method = method;
    if ((access & Opcodes.ACC_STATIC) == 0) {
      now.variables.add(new TrackedObject(TrackedObject.Kind.THIS, method.owner()));
    }
    List<Type> types = method.parameters();
    for (int index = 0; index < types.size(); index++) {
      now.variables.addAll(
          Collections.nCopies(types.get(index).getSize(), code.parametersOf(method).get(index)));
    }
  }

  @Override
  public @Nullable AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
    injects |= INJECTING.contains(descriptor);
    return null;
  }

  @Override
  public void visitLineNumber(int number, Label start) {
    line = number;
  }

  @Override
  public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
    handlers.computeIfAbsent(start, unseen -> new ArrayList<>()).add(handler);
  }

  @Override
  public void visitLabel(Label here) {
    label = here;
    Slots before = fallsThrough ? now : joins.getOrDefault(here, now);
    for (Label handler : handlers.getOrDefault(here, List.of())) {
      join(new Slots(before.variables, List.of(TrackedObject.NONE)), handler);
    }
  }

  /** A class file has a frame wherever a jump can land. */
  @Override
  public void visitFrame(int type, int variables, Object[] declared, int size, Object[] stack) {
    if (fallsThrough) {
      jump(label);
    }
    Slots joined = joins.computeIfAbsent(label, unseen -> blankLike(now));
    now = new Slots(new ArrayList<>(joined.variables), new ArrayList<>(joined.stack));
    fallsThrough = true;
  }

  private void jump(Label target) {
    join(now, target);
  }

  private void join(Slots from, Label target) {
    Slots joined = joins.computeIfAbsent(target, unseen -> blankLike(from));
    connect(from.variables, joined.variables);
    connect(from.stack, joined.stack);
  }

  private static Slots blankLike(Slots model) {
    Slots blank = new Slots();
    model.variables.forEach(
        slot -> blank.variables.add(new TrackedObject(TrackedObject.Kind.OTHER, null)));
    model.stack.forEach(slot -> blank.stack.add(new TrackedObject(TrackedObject.Kind.OTHER, null)));
    return blank;
  }

  private static void connect(List<TrackedObject> from, List<TrackedObject> to) {
    for (int slot = 0; slot < Math.min(from.size(), to.size()); slot++) {
      to.get(slot).mayBe(from.get(slot));
    }
  }

  @Override
  public void visitJumpInsn(int opcode, Label target) {
    if (opcode == Opcodes.GOTO) {
      fallsThrough = false;
    } else {
      resize(opcode >= Opcodes.IF_ICMPEQ && opcode <= Opcodes.IF_ACMPNE ? -2 : -1);
    }
    jump(target);
  }

  @Override
  public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
    pop();
    jump(otherwise);
    List.of(cases).forEach(this::jump);
    fallsThrough = false;
  }

  @Override
  public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
    visitTableSwitchInsn(0, 0, otherwise, cases);
  }

  @Override
  public void visitVarInsn(int opcode, int slot) {
    while (now.variables.size() <= slot) {
      now.variables.add(TrackedObject.NONE);
    }
    switch (opcode) {
      case Opcodes.ALOAD -> now.stack.add(now.variables.get(slot));
      case Opcodes.ASTORE -> now.variables.set(slot, pop());
      case Opcodes.LLOAD, Opcodes.DLOAD -> resize(2);
      case Opcodes.LSTORE, Opcodes.DSTORE -> resize(-2);
      default -> resize(opcode < Opcodes.ISTORE ? 1 : -1);
    }
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    Type type = Type.getType(descriptor);
    TrackedObject field = code.field(new Member(owner, name, descriptor));
    boolean reads = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
    if (!reads && field != TrackedObject.NONE) {
      TrackedObject written = pop(type);
      field.mayBe(written);
      field.isInjected |= injects && code.parametersOf(method).contains(written);
    } else if (!reads) {
      pop(type);
    }
    if (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD) {
      pop();
    }
    if (reads) {
      push(field, type);
    }
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    Member called = new Member(owner, name, descriptor);
    List<TrackedObject> arguments = popArguments(descriptor);
    TrackedObject receiver = opcode == Opcodes.INVOKESTATIC ? TrackedObject.NONE : pop();
    push(
        code.call(
            new CallSite(
                method, line, called, opcode == Opcodes.INVOKESPECIAL, receiver, arguments)),
        Type.getReturnType(descriptor));
  }

  /** A lambda or a method reference counts as a call with what it captures. */
  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrap, Object... given) {
    List<TrackedObject> captured = popArguments(descriptor);
    Type type = Type.getReturnType(descriptor);
    TrackedObject function = TrackedObject.of(type);
    if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")
        && given[1] instanceof Handle body) {
      boolean isBound = body.getTag() != Opcodes.H_INVOKESTATIC && !captured.isEmpty();
      TrackedObject receiver = isBound ? captured.remove(0) : TrackedObject.NONE;
      Member called = new Member(body.getOwner(), body.getName(), body.getDesc());
      boolean isExact = body.getTag() == Opcodes.H_INVOKESPECIAL;
      function.holds(code.call(new CallSite(method, line, called, isExact, receiver, captured)));
    }
    push(function, type);
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    if (opcode == Opcodes.NEW) {
      now.stack.add(code.instantiate(type));
    } else if (opcode == Opcodes.ANEWARRAY) {
      pop();
      now.stack.add(new TrackedObject(TrackedObject.Kind.OTHER, null));
    } else if (opcode == Opcodes.CHECKCAST) {
      TrackedObject cast = TrackedObject.of(Type.getObjectType(type));
      cast.mayBe(pop());
      now.stack.add(cast);
    }
  }

  @Override
  public void visitLdcInsn(Object constant) {
    if (constant instanceof String text) {
      TrackedObject value = new TrackedObject(TrackedObject.Kind.OTHER, null);
      value.text = text;
      now.stack.add(value);
    } else if (constant instanceof ConstantDynamic computed) {
      resize(computed.getSize());
    } else {
      resize(constant instanceof Long || constant instanceof Double ? 2 : 1);
    }
  }

  @Override
  public void visitIntInsn(int opcode, int operand) {
    resize(opcode == Opcodes.NEWARRAY ? 0 : 1);
  }

  @Override
  public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
    resize(1 - dimensions);
  }

  @Override
  public void visitInsn(int opcode) {
    switch (opcode) {
      case Opcodes.AALOAD -> {
        pop();
        TrackedObject element = new TrackedObject(TrackedObject.Kind.OTHER, null);
        element.holds(pop());
        now.stack.add(element);
      }
      case Opcodes.AASTORE -> {
        TrackedObject element = pop();
        pop();
        pop().holds(element);
      }
      case Opcodes.DUP, Opcodes.DUP_X1, Opcodes.DUP_X2 -> duplicate(1, opcode - Opcodes.DUP);
      case Opcodes.DUP2, Opcodes.DUP2_X1, Opcodes.DUP2_X2 -> duplicate(2, opcode - Opcodes.DUP2);
      case Opcodes.SWAP -> now.stack.addAll(List.of(pop(), pop()));
      case Opcodes.ARETURN -> code.resultOf(method).mayBe(pop());
      default -> resize(growthBy(opcode));
    }
    if (opcode == Opcodes.ATHROW || (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN)) {
      now.stack.clear();
      fallsThrough = false;
    }
  }

  /** What an instruction that yields no object adds to the stack, in slots. */
  private static int growthBy(int opcode) {
    if ((opcode >= Opcodes.IADD && opcode <= Opcodes.DREM)
        || (opcode >= Opcodes.IAND && opcode <= Opcodes.LXOR)) {
      // Those for long and double have the odd codes.
      return -1 - opcode % 2;
    }
    return switch (opcode) {
      case Opcodes.LCONST_0, Opcodes.LCONST_1, Opcodes.DCONST_0, Opcodes.DCONST_1 -> 2;
      case Opcodes.I2L, Opcodes.I2D, Opcodes.F2L, Opcodes.F2D -> 1;
      case Opcodes.NOP, Opcodes.LALOAD, Opcodes.DALOAD, Opcodes.ARRAYLENGTH -> 0;
      case Opcodes.INEG, Opcodes.LNEG, Opcodes.FNEG, Opcodes.DNEG -> 0;
      case Opcodes.I2F, Opcodes.F2I, Opcodes.L2D, Opcodes.D2L -> 0;
      case Opcodes.I2B, Opcodes.I2C, Opcodes.I2S -> 0;
      case Opcodes.POP2 -> -2;
      case Opcodes.IASTORE, Opcodes.FASTORE, Opcodes.BASTORE, Opcodes.CASTORE -> -3;
      case Opcodes.SASTORE, Opcodes.LCMP, Opcodes.DCMPL, Opcodes.DCMPG -> -3;
      case Opcodes.LASTORE, Opcodes.DASTORE -> -4;
      default -> opcode <= Opcodes.FCONST_2 ? 1 : -1;
    };
  }

  private void duplicate(int slots, int under) {
    int size = now.stack.size();
    if (size >= slots + under) {
      now.stack.addAll(size - slots - under, List.copyOf(now.stack.subList(size - slots, size)));
    }
  }

  private void resize(int by) {
    now.stack.addAll(Collections.nCopies(Math.max(0, by), TrackedObject.NONE));
    for (int slot = 0; slot > by; slot--) {
      pop();
    }
  }

  private List<TrackedObject> popArguments(String descriptor) {
    Type[] types = Type.getArgumentTypes(descriptor);
    List<TrackedObject> arguments = new ArrayList<>();
    for (int index = types.length - 1; index >= 0; index--) {
      arguments.add(0, pop(types[index]));
    }
    return arguments;
  }

  private void push(TrackedObject value, Type type) {
    now.stack.addAll(Collections.nCopies(type.getSize(), value));
  }

  private TrackedObject pop(Type type) {
    resize(1 - type.getSize());
    TrackedObject top = pop();
    return type.getSort() >= Type.ARRAY ? top : TrackedObject.NONE;
  }

  private TrackedObject pop() {
    return now.stack.isEmpty() ? TrackedObject.NONE : now.stack.remove(now.stack.size() - 1);
  }
}

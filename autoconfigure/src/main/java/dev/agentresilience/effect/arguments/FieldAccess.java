package dev.agentresilience.effect.arguments;

import dev.agentresilience.value.UnfitValueException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** What the bytecode of one method does with the fields of one class. */
final class FieldAccess extends MethodVisitor {
  /** What the last instruction left on the stack, as far as it matters. */
  private enum Top {
    /** Null, 0, false or -1, with which a cache is emptied. */
    EMPTY,
    CONSTANT,
    FIELD,
    OTHER
  }

  final String name;
  final Type returned;
  final Set<String> read = new HashSet<>();

  /** Written with something other than a constant. */
  final Set<String> computed = new HashSet<>();

  /** Written after a test, and not from their own last value as a counter is. */
  final Set<String> filled = new HashSet<>();

  /** Whether it makes an object with {@code new}, other than text, a number or an exception. */
  boolean creates;

  boolean hashes;

  private final String owner;
  private final boolean hasInput;
  private final Set<String> set = new HashSet<>();
  private final Set<String> readSinceTest = new HashSet<>();
  private final Map<String, Integer> accesses = new HashMap<>();
  private int loadsOfThis;
  private boolean tested;
  private Top top = Top.OTHER;
  private String lastRead = "";

  private FieldAccess(String owner, int access, String name, String descriptor) {
    super(SpringAsmInfo.ASM_VERSION);
    this.owner = owner;
    this.name = name;
    returned = Type.getReturnType(descriptor);
    hasInput = (access & Opcodes.ACC_STATIC) != 0 || !descriptor.startsWith("()");
  }

  /** One for each method of a class; none where its class file cannot be had. */
  static List<FieldAccess> in(Class<?> type, Class<?> ownerOfFields) {
    String owner = Type.getInternalName(ownerOfFields);
    List<FieldAccess> methods = new ArrayList<>();
    ClassVisitor visitor =
        new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
          @Override
          public MethodVisitor visitMethod(
              int access,
              String name,
              String descriptor,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            FieldAccess method = new FieldAccess(owner, access, name, descriptor);
            methods.add(method);
            return method;
          }
        };
    try (InputStream bytes = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
      if (bytes != null) {
        new ClassReader(bytes).accept(visitor, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
      }
      return methods;
    } catch (IOException unreadable) {
      throw new UnfitValueException("holds a " + type.getName() + ", whose class cannot be read");
    }
  }

  /**
   * To empty a field, to start it at a constant or to copy it from another object is no setting.
   */
  boolean sets(String field) {
    return set.contains(field);
  }

  boolean isConstructor() {
    return name.equals("<init>");
  }

  boolean takesNothing() {
    return !hasInput && !isConstructor();
  }

  /** Whether it uses {@code this} for more than the fields that it sets. */
  boolean usesOtherState() {
    return loadsOfThis > set.stream().mapToInt(field -> accesses.getOrDefault(field, 0)).sum();
  }

  @Override
  public void visitFieldInsn(int opcode, String fieldOwner, String field, String descriptor) {
    boolean own = fieldOwner.equals(owner);
    if (own && opcode == Opcodes.GETFIELD) {
      accesses.merge(field, 1, Integer::sum);
      read.add(field);
      readSinceTest.add(field);
      lastRead = field;
      top = Top.FIELD;
      return;
    }
    if (own && opcode == Opcodes.PUTFIELD) {
      accesses.merge(field, 1, Integer::sum);
      write(field);
    }
    top = Top.OTHER;
  }

  private void write(String field) {
    if (top == Top.EMPTY
        || (top == Top.CONSTANT && isConstructor())
        || (top == Top.FIELD && lastRead.equals(field))) {
      return;
    }
    set.add(field);
    if (top != Top.CONSTANT) {
      computed.add(field);
    }
    if (tested && !readSinceTest.contains(field)) {
      filled.add(field);
    }
  }

  @Override
  public void visitInsn(int opcode) {
    if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN) {
      // What an early return has read does not reach the code after it.
      readSinceTest.clear();
    }
    if (opcode == Opcodes.ACONST_NULL
        || opcode == Opcodes.ICONST_M1
        || opcode == Opcodes.ICONST_0
        || opcode == Opcodes.LCONST_0) {
      top = Top.EMPTY;
    } else {
      top = opcode > Opcodes.NOP && opcode <= Opcodes.DCONST_1 ? Top.CONSTANT : Top.OTHER;
    }
  }

  @Override
  public void visitLdcInsn(Object value) {
    top = Top.CONSTANT;
  }

  @Override
  public void visitIntInsn(int opcode, int operand) {
    creates |= opcode == Opcodes.NEWARRAY;
    top = opcode == Opcodes.NEWARRAY ? Top.OTHER : Top.CONSTANT;
  }

  @Override
  public void visitVarInsn(int opcode, int variable) {
    if (opcode == Opcodes.ALOAD && variable == 0) {
      loadsOfThis++;
    }
    top = Top.OTHER;
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    creates |= opcode == Opcodes.ANEWARRAY || (opcode == Opcodes.NEW && !isValue(type));
    top = Top.OTHER;
  }

  private static boolean isValue(String type) {
    return type.startsWith("java/lang/") || type.startsWith("java/math/");
  }

  @Override
  public void visitMethodInsn(
      int opcode, String methodOwner, String method, String descriptor, boolean isInterface) {
    hashes |= method.equals("hash") || method.equals("hashCode");
    top = Top.OTHER;
  }

  @Override
  public void visitInvokeDynamicInsn(
      String method, String descriptor, Handle bootstrap, Object... more) {
    top = Top.OTHER;
  }

  @Override
  public void visitJumpInsn(int opcode, Label label) {
    if (opcode != Opcodes.GOTO) {
      tested = true;
      readSinceTest.clear();
    }
    top = Top.OTHER;
  }

  /** A value that comes from either of two branches is no constant. */
  @Override
  public void visitLabel(Label label) {
    top = Top.OTHER;
  }
}
